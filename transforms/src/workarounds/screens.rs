//! Hides operands from the folders that run during a stock conversion.
//!
//! A screen is a copy that no folder sees through. It is taken away again afterwards.

use crate::shared::ops::{all_ops, tensor_copy};
use opsmith_builder::{Builder, Module, Op, Result};

const SCREEN: &str = "opsmith.screen";

/// Does nothing if the op has no such operand, or that is no tensor.
pub fn screen<'f>(module: &Builder<'f>, op: Op<'f>, position: usize) -> Result<()> {
    let Some(operand) = op
        .operand(position)
        .filter(|operand| operand.type_ref().is_tensor())
    else {
        return Ok(());
    };
    let screened = tensor_copy(&module.at(op), operand)?;
    if let Some(copy) = screened.definition() {
        module.set_attribute(copy, SCREEN, module.unit_attribute())?;
    }
    module.set_operand(op, position, screened)
}

pub fn remove_screens(module: &Builder) -> Result<()> {
    let mut screens = all_ops(module)?
        .into_iter()
        .filter(|op| op.attribute(SCREEN).is_some());
    screens.try_for_each(|op| module.replace(op, &op.operands()))
}

/// Makes generics of `arith` and `math` on tensors. Of `x - x` with dynamic sizes, a folder would make
/// a constant that has no size.
pub fn convert_elementwise(module: &mut Module) -> Result<()> {
    module.edit(|builder| -> Result<()> {
        let is_dynamic = |op: &Op| op.results().any(|result| result.shape().contains(&None));
        for op in all_ops(builder)?
            .into_iter()
            .filter(|op| op.is_elementwise() && is_dynamic(op))
        {
            (0..op.operand_count()).try_for_each(|position| screen(builder, op, position))?;
        }
        Ok(())
    })?;
    module.run_passes("convert-elementwise-to-linalg")?;
    module.edit(remove_screens)
}
