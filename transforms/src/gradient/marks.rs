//! The ops that a formula's `stop_gradient` and `with_derivative` leave in a body.

use super::reverse::{Adjoint, Reverse};
use crate::stock::ops::ops_named;
use opsmith_builder::model::ScalarOp::{CopySign, MulF};
use opsmith_builder::{Builder, Op, Result, Value};

/// The second operand of the inner `copysign` of a `Mark::Slope`, unless constants have been folded.
fn held(op: Op<'_>) -> Option<Value<'_>> {
    let holder = op.operand(0)?.definition()?;
    holder
        .operand(1)
        .filter(|_| holder.scalar() == Some(CopySign) && holder.operand(0) == op.operand(1))
}

/// Takes a gradient through a `Mark::Slope`.
pub fn reverse<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    adjoint: Adjoint<'f>,
) -> Result<()> {
    let pair = held(op)
        .and_then(Value::definition)
        .filter(|it| it.scalar() == Some(CopySign));
    if let Some(&[x, slope]) = pair.map(Op::operands).as_deref() {
        let product = builder.apply(MulF, &[adjoint.value, slope])?;
        reverse.add_guarded(builder, x, adjoint.passed(builder, product)?)?;
    }
    reverse.add_guarded(builder, op.operands()[1], adjoint)
}

/// Leaves only the values, so that no slope is computed where no gradient is.
pub fn remove_marks(builder: &Builder) -> Result<()> {
    for op in ops_named(builder, CopySign.name())? {
        let operands = op.operands();
        if op.mark().is_some() && (operands[0] == operands[1] || held(op).is_some()) {
            builder.replace(op, &operands[1..])?;
        }
    }
    Ok(())
}
