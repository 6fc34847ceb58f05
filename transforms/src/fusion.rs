//! Joins a generic on tensors to the one that reads its result, by composing their maps.

mod discarded;
pub mod producers;

pub use discarded::join_gathers_to_selects;

use crate::stock::ops::all_ops;
use crate::stock::structured::{Access, Generic, is_arithmetic};
use opsmith_builder::{Builder, Op, Result};

/// Visits each generic on tensors that an earlier visit has not erased.
pub fn for_each_generic<'f>(
    builder: &Builder<'f>,
    mut visit: impl FnMut(Generic<'f>) -> Result<()>,
) -> Result<()> {
    for op in all_ops(builder)? {
        if !builder.is_erased(op)
            && let Some(generic) = on_tensors(op)
        {
            visit(generic)?;
        }
    }
    Ok(())
}

/// The parts of `op`, if it is a `linalg.generic` that has results.
pub fn on_tensors(op: Op<'_>) -> Option<Generic<'_>> {
    let gives_tensors = op.name() == "linalg.generic" && op.results().len() > 0;
    gives_tensors.then(|| Generic::read(op))?
}

/// Whether each of the first `loops` loops is by itself a subscript of one of `accesses`.
pub fn has_all_loops<'a, 'f: 'a>(
    loops: usize,
    accesses: impl Iterator<Item = &'a Access<'f>> + Clone,
) -> bool {
    (0..loops).all(|index| accesses.clone().any(|access| access.has_loop(index)))
}

/// Whether each element of its one result is plain arithmetic on its inputs.
pub fn is_elementwise(generic: &Generic) -> bool {
    fills_by_element(generic) && generic.scalar_ops().all(is_arithmetic)
}

/// Whether each round of its loops gives one element of its one result, whatever was there before.
pub fn fills_by_element(generic: &Generic) -> bool {
    matches!(&generic.outputs[..], [written] if written.is_projection())
        && has_all_loops(generic.reduces.len(), generic.outputs.iter())
        && generic.accumulators()[0].is_unused()
}
