//! Reduces the lanes of a tile, where their order is free.

use super::lanes::Lanes;
use crate::stock::structured::Generic;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Op, Result, Value};

/// Each op of `arith`, its kind in `vector`, and its identity. One with none here gives the same
/// however often it meets a value, so the old value serves.
const KINDS: [(&str, &str, Option<Constant>); 13] = [
    ("addi", "add", Some(Integer(0))),
    ("addf", "add", Some(Float(-0.0))),
    ("muli", "mul", Some(Integer(1))),
    ("mulf", "mul", Some(Float(1.0))),
    ("xori", "xor", Some(Integer(0))),
    ("andi", "and", None),
    ("ori", "or", None),
    ("maxsi", "maxsi", None),
    ("minsi", "minsi", None),
    ("maxui", "maxui", None),
    ("minui", "minui", None),
    ("maximumf", "maximumf", None),
    ("minimumf", "minimumf", None),
];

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
    identity: Option<Constant>,
}

impl<'f> Reduction<'f> {
    /// There is none if the lanes must reach the output in order.
    pub fn of(generic: &Generic<'f>, output: usize) -> Option<Self> {
        if (0..generic.reduces.len()).all(|index| generic.outputs[output].has_loop(index)) {
            return Some(Self::None);
        }
        let (old, next) = (generic.accumulators()[output], generic.yields()[output]);
        let op = next
            .definition()
            .filter(|&op| old.has_one_use() && old.only_user() == Some(op))?;
        let name = op.name().strip_prefix("arith.")?;
        let &(_, kind, identity) = KINDS.iter().find(|(known, ..)| *known == name)?;
        let term = op.operands().into_iter().find(|&operand| operand != old)?;
        (next.has_one_use() && next.element().is_some()).then_some(Self::Combined(Combiner {
            op,
            term,
            kind,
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
                let harmless = match self.identity {
                    Some(identity) => builder.constant(identity, self.term.type_ref())?,
                    None => lanes.spread(old, kept)?,
                };
                builder.apply(ScalarOp::Select, &[mask, terms, lanes.splat(harmless)?])?
            }
        };
        let axes = Vec::from_iter(reduced.iter().map(|&index| index as i64));
        builder
            .op("vector.multi_reduction")
            .operands(&[terms, old])
            .attribute(
                "kind",
                builder.parse_attribute(&format!("#vector.kind<{}>", self.kind))?,
            )
            .attribute("reduction_dims", builder.i64_array_attribute(&axes))
            .value(old.type_ref())
    }
}
