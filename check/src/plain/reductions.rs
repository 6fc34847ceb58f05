//! The vector ops that combine lanes, or products of lanes, into an accumulator.

use super::lanes::{self, fold, only_if, read, sizes, write};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Ne;
use opsmith_builder::{Builder, Op, Result, Value};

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
                let map = |position| -> Option<Vec<_>> {
                    let map = op
                        .attribute("indexing_maps")?
                        .item(position)?
                        .as_affine_map()?;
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
        let (element, is_float) = (
            of.element_type(),
            of.element().is_some_and(|of| of.is_float()),
        );
        let (multiply, extend) = match is_float {
            true => ("arith.mulf", "arith.extf"),
            false => ("arith.muli", "arith.extsi"),
        };
        let term = |builder: &Builder<'f>, point: &[Value<'f>]| {
            let factor =
                |(value, loops): &Indexed<'f>| match read(builder, *value, &pick(point, loops))? {
                    factor if factor.type_ref() == element => Ok(factor),
                    factor => builder.op(extend).operands(&[factor]).value(element),
                };
            match self
                .factors
                .iter()
                .map(factor)
                .collect::<Result<Vec<_>>>()?[..]
            {
                [only] => Ok(only),
                ref both => builder.apply(multiply, both),
            }
        };
        let (combine, extents) = (combiner(op, is_float), self.extents());
        let start = self
            .accumulator
            .map_or_else(|| lanes::zeros(builder, of), Ok)?;
        fold(builder, &extents, start, &|builder, point, result| {
            let conditions =
                Vec::from_iter(mask.map(|mask| read(builder, mask, point)).transpose()?);
            only_if(builder, &conditions, result, |builder| {
                let (at, term) = (pick(point, &self.kept), term(builder, point)?);
                let mut next = builder.apply(&combine, &[read(builder, result, &at)?, term])?;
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
        let extents: std::collections::BTreeMap<_, _> =
            self.factors.iter().flat_map(each).collect();
        extents.into_values().collect()
    }

    /// Whether the element of the result has had a term before `point`.
    fn is_later(&self, builder: &Builder<'f>, point: &[Value<'f>]) -> Result<Value<'f>> {
        let zero = builder.index(0)?;
        let mut reduced = (0..point.len()).filter(|axis| !self.kept.contains(axis));
        let any = reduced.try_fold(zero, |any, axis| {
            builder.apply(ScalarOp::OrI, &[any, point[axis]])
        })?;
        builder.compare_integers(Ne, any, zero)
    }
}

fn pick<'f>(point: &[Value<'f>], loops: &[usize]) -> Vec<Value<'f>> {
    loops.iter().map(|&axis| point[axis]).collect()
}

/// The arith op of the `kind` of `op`.
fn combiner(op: Op, is_float: bool) -> String {
    let kind = op
        .attribute("kind")
        .map_or("add".into(), |kind| kind.to_string());
    match kind
        .trim_start_matches("#vector.kind<")
        .trim_end_matches('>')
    {
        kind @ ("add" | "mul") if is_float => format!("arith.{kind}f"),
        kind @ ("add" | "mul" | "and" | "or" | "xor") => format!("arith.{kind}i"),
        kind => format!("arith.{kind}"),
    }
}
