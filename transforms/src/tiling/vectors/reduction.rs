//! Reduces the lanes of a tile, where their order is free.

use super::lanes::Lanes;
use crate::stock::structured::{Generic, combiner};
use opsmith_builder::model::Constant;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Op, Result, Value};

/// What `vector` calls a reduction by `op`.
fn kind(op: ScalarOp) -> Option<&'static str> {
    use ScalarOp::*;
    Some(match op {
        AddI | AddF => "add",
        MulI | MulF => "mul",
        XorI => "xor",
        AndI => "and",
        OrI => "or",
        MaxSI => "maxsi",
        MinSI => "minsi",
        MaxUI => "maxui",
        MinUI => "minui",
        MaximumF => "maximumf",
        MinimumF => "minimumf",
        _ => return None,
    })
}

/// How the lanes reach one output.
pub enum Reduction<'f> {
    /// Each has an element of its own.
    None,
    Combined(Combiner<'f>),
}

/// The op that folds a term into the old value of an output.
pub struct Combiner<'f> {
    pub op: Op<'f>,
    pub term: Value<'f>,
    kind: &'static str,
    identity: Constant,
}

impl<'f> Reduction<'f> {
    /// There is none if the lanes must reach the output in order.
    pub fn of(generic: &Generic<'f>, output: usize) -> Option<Self> {
        if (0..generic.reduces.len()).all(|index| generic.outputs[output].has_loop(index)) {
            return Some(Self::None);
        }
        let (op, identity) = combiner(generic, output)?;
        let old = generic.accumulators()[output];
        Some(Self::Combined(Combiner {
            op,
            term: op.operands().into_iter().find(|&operand| operand != old)?,
            kind: kind(op.scalar()?)?,
            identity,
        }))
    }
}

impl<'f> Combiner<'f> {
    /// Folds `terms` into `old`, whose dimensions are the loops `kept`.
    pub fn reduce(
        &self,
        lanes: &Lanes<'f>,
        terms: Value<'f>,
        old: Value<'f>,
        kept: &[usize],
    ) -> Result<Value<'f>> {
        let builder = &lanes.builder;
        let reduced = Vec::from_iter((0..lanes.shape.len()).filter(|index| !kept.contains(index)));
        let terms = match lanes.mask(&reduced)? {
            None => terms,
            Some(mask) => {
                let harmless = builder.constant(self.identity, self.term.type_ref())?;
                builder.apply(ScalarOp::Select, &[mask, terms, lanes.splat(harmless)?])?
            }
        };
        let axes = Vec::from_iter(reduced.iter().map(|&index| index as i64));
        let kind = builder.parse_attribute(&format!("#vector.kind<{}>", self.kind))?;
        builder
            .op("vector.multi_reduction")
            .operands(&[terms, old])
            .attribute("kind", kind)
            .attribute("reduction_dims", builder.i64_array_attribute(&axes))
            .value(old.type_ref())
    }
}
