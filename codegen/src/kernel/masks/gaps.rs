//! Reads the comparisons of two loops in a body as linear quantities.

use super::unknowns::Unknowns;
use super::{COLUMN, ROW};
use crate::kernel::cost::LoopId;
use crate::kernel::member::Member;
use crate::scalars::linear::{is_linear, is_word, linear, predicate};
use opsmith_builder::model::plan::IntegerPredicate::{
    Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult,
};
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Op, Value};
use rustc_hash::FxHashMap;

/// The gap of each comparison of `row` with `column`. It is negative where the comparison fails.
pub fn gaps<'f>(
    member: &Member<'f>,
    unknowns: &Unknowns<'f>,
    [row, column]: [LoopId; 2],
) -> Vec<(Op<'f>, Quantity)> {
    let (mut numbers, mut gaps) = (FxHashMap::<Value, Quantity>::default(), Vec::new());
    for &op in &member.ops {
        let number = |value: Value<'f>| match value.as_integer() {
            Some(number) => is_word(value).then(|| number.into()),
            None => numbers.get(&value).cloned().or(unknowns.get(value)),
        };
        let operands = op.operands().into_iter().map(number);
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else {
            continue;
        };
        let number = match op.loop_index().map(LoopId::from) {
            Some(index) if index == row => Some(ROW.into()),
            Some(index) if index == column => Some(COLUMN.into()),
            _ if is_linear(op) => linear(op, &operands),
            _ => None,
        };
        numbers.extend(op.results().zip(number));
        let (Some(test), [left, right]) = (predicate(op), &operands[..]) else {
            continue;
        };
        let excess = left.clone() - right.clone();
        let gap = match test {
            Eq | Ne => continue,
            Ult | Ule | Ugt | Uge
                if !operands.iter().all(|it| Quantity::from(0).is_at_most(it)) =>
            {
                continue;
            }
            Sge | Uge => excess,
            Sgt | Ugt => excess - 1.into(),
            Sle | Ule => -excess,
            Slt | Ult => -excess - 1.into(),
        };
        if gap.indices().len() == 2 {
            gaps.push((op, gap));
        }
    }
    gaps
}

/// How far `gap` moves with `ROW` or `COLUMN`.
pub fn slope(gap: &Quantity, variable: Variable) -> i128 {
    let factor = gap.split(variable).and_then(|it| it.0.as_constant());
    factor.unwrap_or(0)
}
