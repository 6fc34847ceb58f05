//! Kernels are fast where every point does the same and each operand moves evenly. Some generics are
//! like that only in part, or only in other loops. This restates them as generics on views.
//!
//! It works on memrefs, and so also serves what were tensors.

mod borders;
mod chunks;
mod complex;
mod conditions;
mod digits;
mod excerpt;
mod folds;
mod interleave;
mod leaders;
mod orders;
mod parts;
mod piece;
mod points;
mod products;
mod rolling;
mod sections;
mod sizes;
mod tables;
mod taps;
mod windows;

pub use orders::mark_written;

use crate::abi::data::Constants;
use crate::target::Target;
use opsmith_builder::{Builder, Module, Result};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::ops::ops_named;
use opsmith_transforms::stock::structured::Generic;
use rustc_hash::FxHashSet;

pub fn restate(module: &mut Module, target: &Target, data: &mut Constants) -> Result<()> {
    module.edit(parts::compute_in_place)?;
    if module.edit(join_all)? {
        // The taps have most of their positions in common.
        module.apply_passes("cse")?;
    }
    module.edit(|builder| split_all(builder, target, data))
}

/// Makes each stencil of few taps an elementwise op. Returns whether there was one.
fn join_all(module: &Builder) -> Result<bool> {
    let (mut has_joined, calls) = (false, ops_named(module, "func.call")?);
    for op in ops_named(module, "linalg.generic")? {
        if !module.is_erased(op)
            && let Some(generic) = Generic::read(op).filter(may_be_split)
            && taps::has_few_taps(&generic)
            && let Some(stencil) = match windows::load_window(module, &generic)? {
                None => borders::is_stencil(module, &generic)?.then_some(generic),
                loading => loading,
            }
        {
            has_joined |= taps::join(module, &stencil, &calls)?;
        }
    }
    Ok(has_joined)
}

fn split_all(module: &Builder, target: &Target, data: &mut Constants) -> Result<()> {
    for generic in reorderable(module)? {
        orders::order(module, &generic)?;
    }
    let others = rolling::roll_chains(module)?;
    let mut rolled = FxHashSet::from_iter(ops_named(module, "linalg.generic")?);
    for op in others {
        rolled.remove(&op);
        if !module.is_erased(op)
            && let Some(generic) = Generic::read(op).filter(may_be_split)
        {
            products::restate(module, &complex::restate(module, generic)?, target, data)?;
        }
    }
    // This also splits what was just restated.
    for op in ops_named(module, "linalg.generic")? {
        if !module.is_erased(op)
            && !rolled.contains(&op)
            && let Some(generic) = Generic::read(op).filter(may_be_split)
            && !sections::split(module, &generic)?
            && !borders::split(module, &generic)?
        {
            interleave::split(module, &generic)?;
        }
    }
    for generic in reorderable(module)? {
        chunks::split(module, &generic)?;
        if !module.is_erased(generic.op) {
            leaders::skip_losers(module, &generic)?;
        }
        if !module.is_erased(generic.op) && may_be_split(&generic) {
            tables::tabulate(module, generic, target)?;
        }
    }
    Ok(())
}

fn reorderable<'f>(module: &Builder<'f>) -> Result<Vec<Generic<'f>>> {
    let ops = ops_named(module, "linalg.generic")?.into_iter();
    Ok(ops
        .filter_map(Generic::read)
        .filter(is_reorderable)
        .collect())
}

/// Whether it has points, and may run them in any order.
fn is_reorderable(generic: &Generic) -> bool {
    let is_empty = |index| generic.static_extent(index) == Some(0);
    generic.op.attribute(IN_ORDER).is_none() && !(0..generic.reduces.len()).any(is_empty)
}

/// Whether it also has a parallel loop.
fn may_be_split(generic: &Generic) -> bool {
    is_reorderable(generic) && (0..generic.reduces.len()).any(|index| is_parallel(generic, index))
}

/// How many points its reductions have, or `usize::MAX` if that is dynamic.
fn count_taps(generic: &Generic) -> usize {
    let reduced = (0..generic.reduces.len()).filter(|&index| !is_parallel(generic, index));
    let extent = |index| generic.static_extent(index).unwrap_or(usize::MAX);
    reduced.map(extent).fold(1, usize::saturating_mul)
}

fn is_parallel(generic: &Generic, index: usize) -> bool {
    generic.outputs.iter().all(|output| output.has_loop(index))
}
