//! Several vector ops combine lanes, or products of lanes, into an accumulator. One loop nest serves
//! them all.

use super::lanes::{self, fold, only_if, read, sizes, write};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Ne;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::cast;
use std::collections::BTreeMap;

/// A value, and the loop of each of its dimensions.
type Indexed<'f> = (Value<'f>, Vec<usize>);

pub struct Reduction<'f> {
    /// What is multiplied at each position of the loops.
    factors: Vec<Indexed<'f>>,
    /// With none, the first term of each element takes its place.
    accumulator: Option<Value<'f>>,
    /// The loop of each dimension of the result.
    kept: Vec<usize>,
}

impl<'f> Reduction<'f> {
    pub fn of(op: Op<'f>) -> Option<Self> {
        let operands = op.operands();
        let loops = |value: Value, first| Vec::from_iter(first..first + value.shape().len());
        let (factors, kept) = match (op.name(), &operands[..]) {
            ("vector.reduction", &[source, ..]) => (vec![(source, loops(source, 0))], Vec::new()),
            ("vector.multi_reduction", &[source, _]) => {
                let reduced = op.attribute("reduction_dims")?.as_integers()?;
                let mut kept = loops(source, 0);
                kept.retain(|&axis| !reduced.contains(&(axis as i64)));
                (vec![(source, loops(source, 0))], kept)
            }
            ("vector.outerproduct", &[left, right, ..]) => {
                let factors = vec![(left, loops(left, 0)), (right, loops(right, 1))];
                (factors, loops(op.results().next()?, 0))
            }
            ("vector.contract", &[left, right, _]) => {
                let maps = op.attribute("indexing_maps")?;
                let map = |position| -> Option<Vec<_>> {
                    let map = maps.item(position)?.as_affine_map()?;
                    map.results.iter().map(|axis| axis.as_index()).collect()
                };
                (vec![(left, map(0)?), (right, map(1)?)], map(2)?)
            }
            _ => return None,
        };
        Some(Self {
            accumulator: operands.get(factors.len()).copied(),
            factors,
            kept,
        })
    }

    /// `mask` has a dimension for each loop.
    pub fn build(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        mask: Option<Value<'f>>,
    ) -> Result<Value<'f>> {
        let of = op.result()?.type_ref();
        let is_float = of.element().is_some_and(|of| of.is_float());
        let (multiply, extend) = if is_float {
            (ScalarOp::MulF, ScalarOp::ExtF)
        } else {
            (ScalarOp::MulI, ScalarOp::ExtSI)
        };
        let term = |builder: &Builder<'f>, point: &[Value<'f>]| {
            let mut factors = Vec::new();
            for (value, loops) in &self.factors {
                let factor = read(builder, *value, &pick(point, loops))?;
                factors.push(cast(builder, extend, factor, of.element_type())?);
            }
            match factors[..] {
                [only] => Ok(only),
                _ => builder.apply(multiply, &factors),
            }
        };
        let combine = combiner(op, is_float)?;
        let start = match self.accumulator {
            Some(accumulator) => accumulator,
            None => lanes::zeros(builder, of)?,
        };
        let extents = self.extents();
        fold(builder, &extents, start, &|builder, point, result| {
            let mut conditions = Vec::new();
            if let Some(mask) = mask {
                conditions.push(read(builder, mask, point)?);
            }
            only_if(builder, &conditions, result, |builder| {
                let at = pick(point, &self.kept);
                let term = term(builder, point)?;
                let mut next = builder.apply(combine, &[read(builder, result, &at)?, term])?;
                if self.accumulator.is_none() {
                    let is_later = self.is_later(builder, point)?;
                    next = builder.apply(ScalarOp::Select, &[is_later, next, term])?;
                }
                write(builder, next, result, &at)
            })
        })
    }

    fn extents(&self) -> Vec<usize> {
        let each = |(value, loops): &Indexed<'f>| loops.clone().into_iter().zip(sizes(*value));
        let extents: BTreeMap<_, _> = self.factors.iter().flat_map(each).collect();
        extents.into_values().collect()
    }

    /// Whether the element of the result has had a term before `point`.
    fn is_later(&self, builder: &Builder<'f>, point: &[Value<'f>]) -> Result<Value<'f>> {
        let zero = builder.index(0)?;
        let mut any = zero;
        for axis in (0..point.len()).filter(|axis| !self.kept.contains(axis)) {
            any = builder.apply(ScalarOp::OrI, &[any, point[axis]])?;
        }
        builder.compare_integers(Ne, any, zero)
    }
}

fn pick<'f>(point: &[Value<'f>], loops: &[usize]) -> Vec<Value<'f>> {
    loops.iter().map(|&axis| point[axis]).collect()
}

/// The scalar op that the `kind` of `op` stands for.
fn combiner(op: Op, is_float: bool) -> Result<ScalarOp> {
    let text = op.attribute("kind").map(|kind| kind.to_string());
    let text = text.as_deref().unwrap_or("add");
    let kind = text.trim_start_matches("#vector.kind<");
    Ok(match kind.trim_end_matches('>') {
        "add" if is_float => ScalarOp::AddF,
        "mul" if is_float => ScalarOp::MulF,
        "add" => ScalarOp::AddI,
        "mul" => ScalarOp::MulI,
        "and" => ScalarOp::AndI,
        "or" => ScalarOp::OrI,
        "xor" => ScalarOp::XorI,
        "minsi" => ScalarOp::MinSI,
        "maxsi" => ScalarOp::MaxSI,
        "minui" => ScalarOp::MinUI,
        "maxui" => ScalarOp::MaxUI,
        "minnumf" => ScalarOp::MinNumF,
        "maxnumf" => ScalarOp::MaxNumF,
        "minimumf" => ScalarOp::MinimumF,
        "maximumf" => ScalarOp::MaximumF,
        _ => return Err(op.unsupported("has an unknown kind")),
    })
}
