//! Rewrites the ops that a later stock pass would get wrong, before any pass that folds sees them.

use super::{control, integers, sizes};
use crate::stock::ops::{all_ops, is_plain, placeholder};
use crate::stock::shapes::asked_size;
use opsmith_builder::{Builder, ErrorKind, Op, Result};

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
                if of == of.element_type() || of.is_tensor() {
                    builder.replace(op, &[placeholder(builder, of)?])?;
                }
            }
            "ub.unreachable" => control::fail_if_reached(builder, op)?,
            // `cse` takes it for the index of the same number in the outer op.
            "linalg.index" if is_shadowing(op) => {
                let problem = "is in a linalg op inside another that also has one";
                return Err(op.error(ErrorKind::Compilation, problem));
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

fn is_shadowing(index: Op) -> bool {
    let holders = index
        .ancestors()
        .skip(1)
        .filter(|op| op.name().starts_with("linalg."));
    let bodies = holders.skip(1).filter_map(|outer| outer.body(0));
    bodies
        .flat_map(|body| body.ops())
        .any(|op| op.loop_index().is_some())
}
