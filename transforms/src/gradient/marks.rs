//! The ops that a formula's `stop_gradient` and `with_derivative` leave in a body.

use super::reverse::{Adjoint, Reverse};
use crate::stock::ops::ops_named;
use opsmith_builder::model::ScalarOp::{CopySign, MulF};
use opsmith_builder::model::derivative::Mark;
use opsmith_builder::{Builder, Op, Result, Value};

pub fn mark_of(op: Op) -> Option<Mark> {
    let is_on =
        |mark: &Mark| op.scalar() == Some(CopySign) && op.attribute(mark.attribute()).is_some();
    Mark::ALL.into_iter().find(is_on)
}

/// The `x` and the `slope` of a [`Mark::Slope`]. If both were constants, they may have been folded away.
fn slope(op: Op<'_>) -> Option<[Value<'_>; 2]> {
    let pair = op.operand(0)?.definition()?.operand(1)?.definition()?;
    Some([pair.operand(0)?, pair.operand(1)?]).filter(|_| pair.scalar() == Some(CopySign))
}

pub fn reverse<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    (op, mark): (Op<'f>, Mark),
    adjoint: Adjoint<'f>,
) -> Result<()> {
    if mark == Mark::Stop {
        return Ok(());
    } else if let Some([x, slope]) = slope(op) {
        let product = builder.apply(MulF, &[adjoint.value, slope])?;
        reverse.add_guarded(builder, x, adjoint.passed(builder, product)?)?;
    }
    reverse.add_guarded(builder, op.operands()[1], adjoint)
}

/// Leaves only the values, so that no slope is computed where no gradient is.
pub fn remove_marks<'f>(builder: &Builder<'f>) -> Result<()> {
    for op in ops_named(builder, CopySign.name())? {
        let operands = op.operands();
        let holds =
            |it: &Op<'f>| it.scalar() == Some(CopySign) && it.operand(0) == Some(operands[1]);
        if mark_of(op).is_some()
            && (operands[0] == operands[1] || operands[0].definition().is_some_and(|it| holds(&it)))
        {
            builder.replace(op, &operands[1..])?;
        }
    }
    Ok(())
}
