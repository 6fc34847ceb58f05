//! Rewrites the ops that a later stock pass would get wrong, before any pass that folds sees them.

use super::{control, integers, sizes};
use crate::stock::ops::{all_ops, is_plain};
use crate::stock::shapes::asked_size;
use opsmith_builder::model::Constant;
use opsmith_builder::{Builder, ErrorKind, Result};

pub fn restate_all(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let builder = &module.at(op);
        let has_plain_types = || op.operands().into_iter().chain(op.results()).all(is_plain);
        match op.name() {
            "scf.for" => control::count_with_index(builder, op)?,
            "scf.index_switch" if has_plain_types() => control::switch_as_branches(builder, op)?,
            "func.call_indirect" => control::call_directly(builder, op)?,
            "tensor.expand_shape" | "memref.expand_shape" => sizes::restate_expansion(builder, op)?,
            "tensor.collapse_shape" if has_plain_types() => {
                if let Some(empty) = sizes::collapse_empty(builder, op)? {
                    builder.replace(op, &[empty])?;
                }
            }
            // The folder may lose track of the dimensions that a view drops.
            "memref.dim" if has_plain_types() => {
                if let Some(size) = asked_size(op) {
                    builder.replace(op, &[builder.size(size)?])?;
                }
            }
            // Some folders crash on it, and it may be any value.
            "ub.poison" if has_plain_types() => {
                let of = op.result()?.type_ref();
                if of == of.element_type() {
                    builder.replace(op, &[builder.constant(Constant::Integer(0), of)?])?;
                }
            }
            // MLIR folds a pair of them away, and its lowering does not round.
            "quant.qcast" => {
                return Err(op.error(ErrorKind::Compilation, "cannot be lowered to machine code"));
            }
            _ => integers::index_as_arith(builder, op)?,
        }
    }
    Ok(())
}
