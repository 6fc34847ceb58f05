//! A sum of products of three operands runs over all their loops at once. Where a loop belongs to only
//! some of them, it is far cheaper to sum those first, as one orders a chain of matrix products.

use super::is_parallel;
use super::points::{has_points, only_if};
use crate::kernel::{TYPICAL_SIZE, has_kernel};
use opsmith_builder::model::ScalarOp::{self, AddF, AddI, MulF, MulI};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Container};
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::ops::ops_named;
use opsmith_transforms::stock::structured::{Access, Generic, assign, combiner, extent};
use std::collections::BTreeSet;

const WRITTEN: &str = "opsmith.in_sum";

/// Every order is tried, so the factors must be few.
const MOST_FACTORS: usize = 10;

/// What it costs to have a step at all, and each element of its result, in multiply-adds.
const STEP_COST: f64 = 4096.0;
const ELEMENT_COST: f64 = 8.0;

/// Some of the factors, a bit for each.
type Subset = usize;

struct Product<'f> {
    generic: Generic<'f>,
    factors: Vec<Access<'f>>,
    add: ScalarOp,
    multiply: ScalarOp,
}

/// Marks the products that a sum of three or more factors was written with. One that fusion brings in
/// later keeps its place, since floats that are multiplied in another order may overflow.
pub fn mark_written(module: &Builder) -> Result<()> {
    for generic in ops_named(module, "linalg.generic")?
        .into_iter()
        .filter_map(Generic::read)
    {
        let products = Vec::from_iter(generic.scalar_ops().filter(|op| op.scalar() == Some(MulF)));
        if products.len() > 1 && generic.reduces.contains(&true) {
            for op in products {
                module.set_attribute(op, WRITTEN, module.unit_attribute())?;
            }
        }
    }
    Ok(())
}

pub fn order<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let (builder, Some(product)) = (module.at(generic.op), Product::of(generic)) else {
        return Ok(());
    };
    let (all, best) = ((1 << product.factors.len()) - 1, product.cheapest());
    let at_once = product.volume(&product.loops(all));
    if 2.0 * best[all].0 > at_once || !has_kernel(&builder, generic)? {
        return Ok(());
    }
    // An empty sum is zero, even if a factor outside it is infinite.
    let runs = has_points(&builder, generic, 0..generic.reduces.len())?;
    only_if(&builder, runs, |builder| {
        product
            .build(builder, &best, all, Some(generic.outputs[0].clone()))
            .map(drop)
    })?;
    builder.erase(generic.op)
}

impl<'f> Product<'f> {
    fn of(generic: &Generic<'f>) -> Option<Self> {
        let (sum, _) = combiner(generic, 0).filter(|_| generic.outputs.len() == 1)?;
        let (add, multiply) = match sum.scalar()? {
            AddF => (AddF, MulF),
            AddI => (AddI, MulI),
            _ => return None,
        };
        let (mut pending, mut factors) = (sum.operands().to_vec(), Vec::new());
        pending.retain(|&term| term != generic.accumulators()[0]);
        while let Some(value) = pending.pop().filter(|_| factors.len() <= MOST_FACTORS) {
            match value
                .definition()
                .filter(|_| value.block() == Some(generic.body))
            {
                Some(op)
                    if op.scalar() == Some(multiply)
                        && (add == AddI || op.attribute(WRITTEN).is_some()) =>
                {
                    pending.extend(op.operands())
                }
                Some(_) => return None,
                None if value.block() == Some(generic.body) => {
                    factors.push(generic.inputs.get(value.position())?.clone());
                }
                None => factors.push(Access::whole(value)),
            }
        }
        // Of orders that cost the same, the one that was written is then taken.
        factors.reverse();
        let has_factor = |index| factors.iter().any(|factor: &Access| factor.has_loop(index));
        let is_fit = (3..=MOST_FACTORS).contains(&factors.len())
            && generic.accesses().all(Access::is_projection)
            && (0..generic.reduces.len()).all(has_factor)
            && !is_in_loop(generic.op)
            && generic.scalar_ops().all(|op| op.scalar().is_some());
        is_fit.then(|| Self {
            generic: generic.clone(),
            factors,
            add,
            multiply,
        })
    }

    fn loops(&self, subset: Subset) -> BTreeSet<usize> {
        let chosen = self
            .factors
            .iter()
            .enumerate()
            .filter(|(at, _)| subset >> at & 1 == 1);
        let subscripts = chosen.flat_map(|(_, factor)| &factor.subscripts);
        subscripts.flat_map(Quantity::indices).collect()
    }

    /// The loops that remain once `subset` is one tensor. A single factor stays as it is.
    fn kept(&self, subset: Subset) -> BTreeSet<usize> {
        let (mut own, others) = (self.loops(subset), self.loops(!subset));
        if !subset.is_power_of_two() {
            own.retain(|index| others.contains(index) || is_parallel(&self.generic, *index));
        }
        own
    }

    fn volume(&self, loops: &BTreeSet<usize>) -> f64 {
        let extent = |&index: &usize| self.generic.static_extent(index).map(|it| it as f64);
        loops
            .iter()
            .map(|index| extent(index).unwrap_or(TYPICAL_SIZE as f64))
            .product()
    }

    /// For each subset, the least cost of its product, and one of the two halves that give that.
    fn cheapest(&self) -> Vec<(f64, Subset)> {
        let kept = Vec::from_iter((0..1 << self.factors.len()).map(|subset| self.kept(subset)));
        let mut best: Vec<(f64, Subset)> = Vec::new();
        for subset in 0..kept.len() {
            let halves = (1..subset).filter(|half| half & !subset == 0 && *half > subset - half);
            let costs = halves.map(|half| {
                let (rest, stored) = (subset - half, self.volume(&kept[subset]));
                let step = self.volume(&(&kept[half] | &kept[rest])) + ELEMENT_COST * stored;
                (best[half].0 + best[rest].0 + step + STEP_COST, half)
            });
            let least = costs.min_by(|left, right| left.0.total_cmp(&right.0));
            best.push(least.unwrap_or_default());
        }
        best
    }

    /// Builds the steps that add the product of `subset` to `output`, or else to new zeros.
    fn build(
        &self,
        builder: &Builder<'f>,
        best: &[(f64, Subset)],
        subset: Subset,
        output: Option<Access<'f>>,
    ) -> Result<Access<'f>> {
        if subset.is_power_of_two() {
            return Ok(self.factors[subset.ilog2() as usize].clone());
        }
        let mut inputs = Vec::new();
        for half in [best[subset].1, subset - best[subset].1] {
            inputs.push(self.build(builder, best, half, None)?);
        }
        let output = match output {
            Some(output) => output,
            None => self.zeros(builder, &self.kept(subset))?,
        };
        let subscripts = inputs.iter().chain([&output]).flat_map(|it| &it.subscripts);
        let loops = BTreeSet::from_iter(subscripts.flat_map(Quantity::indices));
        let number = |index| Quantity::index(loops.range(..index).count());
        let numbers = Vec::from_iter((0..self.generic.reduces.len()).map(number));
        let reduces = Vec::from_iter(loops.iter().map(|&index| !output.has_loop(index)));
        let inputs = Vec::from_iter(inputs.iter().map(|input| input.at(&numbers)));
        Generic::build(
            builder,
            &reduces,
            &inputs,
            &[output.at(&numbers)],
            |inside, all| {
                let term = inside.apply(self.multiply, &all[..2])?;
                Ok(vec![inside.apply(self.add, &[all[2], term])?])
            },
        )?;
        Ok(output)
    }

    fn zeros(&self, builder: &Builder<'f>, loops: &BTreeSet<usize>) -> Result<Access<'f>> {
        let mut sizes = Vec::new();
        for &index in loops {
            sizes.push(extent(builder, &self.generic, index)?);
        }
        let of = self.generic.yields()[0].type_ref();
        let element = of.element().expect("a sum has an identity");
        let value = builder.allocate(Container::MemRef, element, &sizes)?;
        assign(builder, builder.constant(Constant::Integer(0), of)?, value)?;
        let subscripts = loops.iter().copied().map(Quantity::index).collect();
        Ok(Access { value, subscripts })
    }
}
