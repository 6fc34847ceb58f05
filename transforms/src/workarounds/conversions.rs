//! Some stock conversions make one wrong op among many right ones, which is mended afterwards.

use crate::stock::ops::all_ops;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Module, Op, Result};

/// Marks the ops that were there before a conversion.
const EARLIER: &str = "opsmith.earlier";

/// Runs `passes`, and then `mend` on each op that they made and that is one of `suspects`.
pub fn run_and_mend(
    module: &mut Module,
    passes: &str,
    suspects: &[ScalarOp],
    mend: for<'f> fn(&Builder<'f>, Op<'f>) -> Result<()>,
) -> Result<()> {
    let is_suspect = |op: &Op| op.scalar().is_some_and(|op| suspects.contains(&op));
    module.edit(|builder| -> Result<()> {
        for op in all_ops(builder)?.into_iter().filter(is_suspect) {
            builder.set_attribute(op, EARLIER, builder.unit_attribute())?;
        }
        Ok(())
    })?;
    module.run_passes(passes)?;
    module.edit(|builder| {
        for op in all_ops(builder)?.into_iter().filter(is_suspect) {
            match op.attribute(EARLIER) {
                Some(_) => builder.set_attribute(op, EARLIER, None)?,
                None => mend(&builder.at(op), op)?,
            }
        }
        Ok(())
    })
}

/// Runs `lower-affine`. For `ceildiv`, MLIR negates the dividend and divides that as signed, though the
/// least index has no signed magnitude. For `floordiv` it inverts the bits, which is right.
pub fn lower_affine(module: &mut Module) -> Result<()> {
    if !module.has_any(|op| op.name().starts_with("affine.")) {
        return Ok(());
    }
    run_and_mend(module, "lower-affine", &[ScalarOp::DivSI], |builder, op| {
        let negation = (op.operands()[0].definition())
            .filter(|choice| choice.scalar() == Some(ScalarOp::Select))
            .and_then(|choice| choice.operand(1)?.definition());
        match negation.and_then(|negation| negation.operand(0)?.as_integer()) {
            Some(0) => builder.replace(op, &[builder.apply(ScalarOp::DivUI, &op.operands())?]),
            _ => Ok(()),
        }
    })
}
