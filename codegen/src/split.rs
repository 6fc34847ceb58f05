//! Kernels are fast where every point does the same and each operand moves evenly. Some generics are
//! like that only in part, or only in other loops. This restates them as generics on views.
//!
//! It works on memrefs, and so also serves what were tensors.

mod borders;
mod complex;
mod conditions;
mod digits;
mod excerpt;
mod folds;
mod interleave;
mod piece;
mod products;
mod sizes;
mod taps;

use crate::target::Target;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::ops::ops_named;
use opsmith_transforms::stock::structured::Generic;

pub fn split_all(module: &Builder, target: &Target) -> Result<()> {
    for op in ops_named(module, "linalg.generic")? {
        if !module.is_erased(op)
            && let Some(generic) = Generic::read(op).filter(may_be_split)
            && let generic = complex::restate(module, generic)?
            && let Some(generic) = products::restate(module, generic, target)?
            && !borders::split(module, &generic)?
        {
            interleave::split(module, &generic)?;
        }
    }
    Ok(())
}

/// Whether it has points, and a loop whose iterations can run in any order.
fn may_be_split(generic: &Generic) -> bool {
    let is_empty = |index| generic.static_extent(index) == Some(0);
    let mut loops = 0..generic.reduces.len();
    generic.op.attribute(IN_ORDER).is_none()
        && !loops.clone().any(is_empty)
        && loops.any(|index| is_parallel(generic, index))
}

fn is_parallel(generic: &Generic, index: usize) -> bool {
    generic.outputs.iter().all(|output| output.has_loop(index))
}
