//! Replaces the ops on memory that stock MLIR lowers poorly, or not at all.

use crate::stock::control::move_body;
use crate::stock::ops::ops_named;
use crate::stock::slices::Slice;
use crate::stock::structured::assign;
use opsmith_builder::{Builder, Result, Value};

/// Bufferization turns the update of a slice into two equal views, and a copy from one to the other.
fn are_same<'f>(left: Value<'f>, right: Value<'f>) -> bool {
    let slice = |view: Value<'f>| view.definition().and_then(Slice::read);
    left == right
        || left.type_ref() == right.type_ref()
            && slice(left).is_some()
            && slice(left) == slice(right)
}

/// Stock lowering calls a library for a strided copy.
pub fn expand_copies(builder: &Builder) -> Result<()> {
    for op in ops_named(builder, "memref.copy")? {
        let operands = op.operands();
        if operands.iter().all(|side| side.type_ref().is_memref()) {
            if !are_same(operands[0], operands[1]) {
                assign(&builder.at(op), operands[0], operands[1])?;
            }
            builder.erase(op)?;
        }
    }
    Ok(())
}

/// MLIR lowers no `memref.alloca_scope` that holds a loop. Its memory will be freed after its last use.
pub fn inline_scopes(builder: &Builder) -> Result<()> {
    for op in ops_named(builder, "memref.alloca_scope")? {
        if let Some((body, end)) = op.body(0).and_then(|body| Some((body, body.last()?))) {
            move_body(&builder.at(op), body, &[])?;
            builder.replace(op, &end.operands())?;
        }
    }
    Ok(())
}
