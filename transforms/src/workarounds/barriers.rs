//! A stock conversion also runs the folders, and some of those change values.
//!
//! A barrier is a copy of an operand that no folder sees through. It is taken away again afterwards.

use crate::stock::ops::{all_ops, tensor_copy};
use opsmith_builder::{Builder, Module, Op, Result};

const BARRIER: &str = "opsmith.barrier";

/// Puts a barrier before an operand. Does nothing if the op has no such operand, or that is no tensor.
pub fn hide_operand<'f>(module: &Builder<'f>, op: Op<'f>, position: usize) -> Result<()> {
    if let Some(operand) = op.operand(position)
        && operand.type_ref().is_tensor()
        && let Some(copy) = tensor_copy(&module.at(op), operand)?.definition()
    {
        module.set_attribute(copy, BARRIER, module.unit_attribute())?;
        module.set_operand(op, position, copy.result()?)?;
    }
    Ok(())
}

pub fn remove_barriers(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        if op.attribute(BARRIER).is_some() {
            module.replace(op, &op.operands())?;
        }
    }
    Ok(())
}

/// Makes generics of `arith` and `math` on tensors. Of `x - x` with dynamic sizes, a folder would make
/// a constant that has no size.
pub fn convert_elementwise(module: &mut Module) -> Result<()> {
    module.edit(super::control::select_as_branch)?;
    module.edit(hide_dynamic_operands)?;
    module.run_passes("convert-elementwise-to-linalg")?;
    module.edit(remove_barriers)
}

fn hide_dynamic_operands(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        if op.is_elementwise() && op.results().any(|result| result.shape().contains(&None)) {
            for position in 0..op.operand_count() {
                hide_operand(module, op, position)?;
            }
        }
    }
    Ok(())
}
