//! Bufferization gives each part of a concatenation memory of its own, and then copies it. This has the
//! ops that compute a part write it where it belongs.

use crate::kernel::FARTHEST;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::overlap::are_disjoint_slices;
use opsmith_transforms::stock::ops::ops_named;
use opsmith_transforms::stock::slices::Slice;
use std::iter::successors;

/// A part with shorter rows is computed faster where its rows follow one another.
const SHORTEST_ROW: usize = 16;

pub fn compute_in_place(module: &Builder) -> Result<()> {
    for copy in ops_named(module, "memref.copy")? {
        let (part, view) = (copy.operands()[0], copy.operands()[1]);
        if let Some(moves) = moves_for(copy, part, view)
            && let Some(allocation) = part.definition()
        {
            for op in moves {
                module.before(allocation).move_here(op)?;
            }
            module.erase(copy)?;
            module.replace(allocation, &[view])?;
        }
    }
    Ok(())
}

/// If `view` can stand for `part`: the ops that must move before the allocation of that.
fn moves_for<'f>(copy: Op<'f>, part: Value<'f>, view: Value<'f>) -> Option<Vec<Op<'f>>> {
    let is_fresh = |op: &Op<'f>| op.name() == "memref.alloc" && op.block() == copy.block();
    let (allocation, subview) = (part.definition().filter(is_fresh)?, view.definition()?);
    let slice = Slice::read(subview)?;
    let whole = slice.whole.definition().filter(is_fresh)?;
    let is_fit = slice.steps.iter().all(|step| step.known() == Some(1))
        && part
            .shape()
            .last()?
            .is_some_and(|length| length >= SHORTEST_ROW)
        && view.shape().len() == slice.sizes.len()
        && whole.operands().is_empty()
        && subview.operands().len() == 1
        && view.has_one_use();
    let between = successors(copy.previous(), |op| op.previous()).take(FARTHEST);
    let between = Vec::from_iter(between.take_while(|&op| op != allocation));
    if !is_fit || between.last().unwrap_or(&copy).previous() != Some(allocation) {
        return None;
    }
    let computes = |(user, _): (Op<'f>, usize)| {
        user == copy || user.name() == "linalg.generic" && between.contains(&user)
    };
    // What comes after the copy sees the same contents either way.
    let keeps_apart = |(user, _): (Op<'f>, usize)| {
        let is_later = user.ancestors().any(|it| copy.is_before(it));
        let other = user.results().next();
        user == subview || is_later || other.is_some_and(|it| are_disjoint_slices(it, view))
    };
    let is_sound =
        part.uses().into_iter().all(computes) && slice.whole.uses().into_iter().all(keeps_apart);
    is_sound.then(|| {
        [whole, subview]
            .into_iter()
            .filter(|op| between.contains(op))
            .collect()
    })
}
