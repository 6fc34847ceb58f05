//! How each output of a structured op depends on the points of its loops.

use super::values::captured;
use crate::stock::structured::Generic;
use opsmith_builder::Value;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::model::plan::FloatPredicate::{self, Oeq, Uge, Ule};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub enum Fold<'f> {
    /// One point gives each element.
    Once,
    /// Each point adds something to its element.
    Sum,
    /// Each element is the greatest or the least of this term. The predicate holds between it and the terms that attain it.
    Extreme(Value<'f>, FloatPredicate),
    /// Each element is the product of this term.
    Product(Value<'f>),
}

/// The fold of each output, unless the order of the points matters to it.
pub fn folds<'f>(generic: &Generic<'f>) -> Vec<Option<Fold<'f>>> {
    let is_once = |output: usize| {
        let written = &generic.outputs[output];
        let has = |index| written.has_loop(index) || generic.static_extent(index) == Some(1);
        written.is_projection() && (0..generic.reduces.len()).all(has)
    };
    let (accumulators, yields) = (generic.accumulators(), generic.yields());
    let outputs = 0..accumulators.len();
    let mut running: FxHashSet<_> = outputs
        .clone()
        .filter(|&it| !is_once(it))
        .map(|it| accumulators[it])
        .collect();
    for op in generic.scalar_ops() {
        if op
            .operands()
            .into_iter()
            .chain(captured(op))
            .any(|value| running.contains(&value))
        {
            running.extend(op.results());
        }
    }
    let fold = |output: usize| match is_once(output) {
        true => (!running.contains(&yields[output])).then_some(Fold::Once),
        false => Step {
            accumulator: accumulators[output],
            running: &running,
        }
        .fold(yields[output]),
    };
    outputs.map(fold).collect()
}

struct Step<'a, 'f> {
    accumulator: Value<'f>,
    /// The values that depend on earlier points.
    running: &'a FxHashSet<Value<'f>>,
}

impl<'f> Step<'_, 'f> {
    fn is_free(&self, value: Value<'f>) -> bool {
        !self.running.contains(&value)
    }

    /// The one of `pair` that is a term, if the other is the accumulator.
    fn term(&self, pair: &[Value<'f>]) -> Option<Value<'f>> {
        pair.iter()
            .copied()
            .find(|&it| self.is_free(it))
            .filter(|_| pair.contains(&self.accumulator))
    }

    fn fold(&self, next: Value<'f>) -> Option<Fold<'f>> {
        if self.only_adds(next) {
            return Some(Fold::Sum);
        }
        let op = next.definition()?;
        let operands = op.operands();
        Some(match op.scalar()? {
            MulF => Fold::Product(self.term(&operands)?),
            // A NaN shares its gradient among all terms, as it does at one maximum.
            MaximumF => Fold::Extreme(self.term(&operands)?, Uge),
            MinimumF => Fold::Extreme(self.term(&operands)?, Ule),
            MaxNumF | MinNumF => Fold::Extreme(self.term(&operands)?, Oeq),
            _ => return None,
        })
    }

    /// Whether `value` is the accumulator, plus something that depends on no earlier point.
    fn only_adds(&self, value: Value<'f>) -> bool {
        let Some(op) = value.definition().filter(|_| !self.is_free(value)) else {
            return value == self.accumulator;
        };
        let (free, adds) = (|it| self.is_free(it), |it| self.only_adds(it));
        match (op.scalar(), &op.operands()[..]) {
            (Some(AddF), &[a, b]) => free(a) && adds(b) || free(b) && adds(a),
            (Some(SubF), &[a, b]) => free(b) && adds(a),
            (Some(Fma), &[a, b, c]) => free(a) && free(b) && adds(c),
            (Some(ExtF | TruncF), &[a]) => adds(a),
            (Some(Select), &[test, a, b]) => {
                free(test) && (a == self.accumulator && adds(b) || b == self.accumulator && adds(a))
            }
            _ => false,
        }
    }
}
