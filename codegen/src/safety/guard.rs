//! Proves or checks what each op assumes, and gives a meaning to what MLIR leaves undefined.
//!
//! MLIR's verifier compares only static sizes, and tries an indexing map at just two corners.

mod maps;
mod sizes;
mod values;

use super::requirement::Checker;
use crate::ops::all_ops;
use opsmith_builder::{Builder, Op, Result};

pub fn guard(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        let mut checker = Checker::new(builder, op);
        checker.drop_promises()?;
        if has_plain_types(op) {
            checker.values()?;
            checker.shapes()?;
        }
    }
    Ok(())
}

/// Checks sizes again after `canonicalize`, which hands the static size that an op expects to the
/// ops that make its operands. Those run before its check does.
pub fn guard_shapes(builder: &Builder) -> Result<()> {
    all_ops(builder)?
        .into_iter()
        .filter(|&op| has_plain_types(op))
        .try_for_each(|op| Checker::new(builder, op).shapes())
}

/// Vectors and unranked types come only from a caller who vouches for them.
fn has_plain_types(op: Op) -> bool {
    op.operands()
        .into_iter()
        .chain(op.results())
        .all(|value| value.type_ref().to_type().is_some())
}
