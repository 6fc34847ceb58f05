//! The position that a resize or a pad reads at often depends on one loop alone, yet each row would
//! compute and check it again. This does that once, into a table that the op then reads.

mod channels;
mod line;

use super::folds::Folds;
use super::is_parallel;
use super::sizes::Sizes;
use crate::kernel::has_kernel;
use crate::target::Target;
use line::Line;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::ops::erase_dead;
use opsmith_transforms::stock::structured::Generic;

/// A table is worth its launch if it is read this many times.
const FEWEST_READS: usize = 8;

/// How many of the innermost loops may get tables. The lanes run along one of those.
const MOST_LOOPS: usize = 2;

pub fn tabulate<'f>(module: &Builder<'f>, generic: Generic<'f>, target: &Target) -> Result<()> {
    let looks_up = generic.body.walk().any(|op| op.name() == "memref.load");
    if !looks_up || !has_kernel(&module.at(generic.op), &generic)? {
        return Ok(());
    }
    if let Some(mut sizes) = Sizes::new(module, &generic)? {
        Folds::new(&generic, &mut sizes)?.apply_certain(module)?;
    }
    erase_dead(module, generic.body)?;
    let is_known = |index| is_parallel(&generic, index) || generic.static_extent(index).is_some();
    // A loop that threads share may not allocate.
    if is_in_loop(generic.op) || !(0..generic.reduces.len()).all(is_known) {
        return Ok(());
    }
    let written = generic.outputs[0].subscripts.iter().rev();
    let mut innermost = Vec::from_iter(written.filter_map(Quantity::as_index));
    innermost.retain(|&at| is_parallel(&generic, at) && generic.static_extent(at) != Some(1));
    let lines = Vec::from_iter(innermost.iter().map(std::slice::from_ref));
    if let [channel, pixel, ref outer @ ..] = innermost[..]
        && is_read_often(&generic, &[pixel, channel])
        && channels::can_fold(&generic, [pixel, channel], target)
    {
        let [folded, unchanged] = channels::fold(module, generic, [pixel, channel], target)?;
        if let Some(folded) = folded {
            tabulate_lines(
                module,
                folded,
                &[&[pixel, channel], &outer[..outer.len().min(1)]],
            )?;
        }
        return unchanged.map_or(Ok(()), |generic| tabulate_lines(module, generic, &lines));
    }
    tabulate_lines(module, generic, &lines)
}

fn is_read_often(generic: &Generic, loops: &[usize]) -> bool {
    let others = (0..generic.reduces.len()).filter(|other| !loops.contains(other));
    let extents = others.map(|other| generic.static_extent(other).unwrap_or(FEWEST_READS));
    extents.fold(1, usize::saturating_mul) >= FEWEST_READS
}

/// `lines` has the loops of each, the innermost line first.
fn tabulate_lines<'f>(
    module: &Builder<'f>,
    mut generic: Generic<'f>,
    lines: &[&[usize]],
) -> Result<()> {
    for &loops in lines.iter().take(MOST_LOOPS) {
        let line = Line::of(&generic, loops);
        let kept = line.kept(&generic);
        if !kept.is_empty() && is_read_often(&generic, loops) {
            generic = line.tabulate(&module.at(generic.op), &generic, &kept)?;
        }
    }
    Ok(())
}
