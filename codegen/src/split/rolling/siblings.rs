//! Stages that read the same rows, and not each other, can share one pass and its loads.

use super::plan::Stage;
use crate::split::count_taps;
use crate::split::taps::memrefs;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::structured::Generic;

/// Each output holds a register for each vector of a tile.
const MOST_SIBLINGS: usize = 4;

/// Each row of each output takes a pointer.
const MOST_JOINT_OUTPUTS: usize = 2;

/// `stages`, cut into those that share a pass.
pub fn passes<'a, 'f>(stages: &'a [Stage<'f>]) -> Vec<&'a [Stage<'f>]> {
    let mut passes = Vec::new();
    for mut left in stages.chunk_by(|a, b| a.window == b.window && a.rows == b.rows) {
        while !left.is_empty() {
            passes.extend(left.split_off(..count(left)));
        }
    }
    passes
}

/// Whether a pass gains from computing several rows at once, which then share loads and partial results.
pub fn joins_rows(pass: &[Stage]) -> bool {
    let outputs: usize = pass.iter().map(|stage| stage.writes.len()).sum();
    outputs <= MOST_JOINT_OUTPUTS && pass.iter().any(|stage| stage.shares_rows)
}

/// How many of `stages`, from the first on, can share a pass. All must be at the same row.
fn count(stages: &[Stage]) -> usize {
    let joins = |&next: &usize| {
        stages[..next]
            .iter()
            .all(|it| are_siblings(it, &stages[next]))
    };
    1 + (1..stages.len().min(MOST_SIBLINGS))
        .take_while(joins)
        .count()
}

fn are_siblings<'f>(first: &Stage<'f>, second: &Stage<'f>) -> bool {
    let (left, right) = (&first.generic, &second.generic);
    let is_apart = |writer: &Generic<'f>, other: &Generic<'f>| {
        let used = memrefs(other.op);
        count_taps(writer) == 1 && !writer.outputs.iter().any(|it| used.contains(&it.value))
    };
    first.extents == second.extents
        && first.row_loop == second.row_loop
        && left.outputs[0].subscripts == right.outputs[0].subscripts
        && is_apart(left, right)
        && is_apart(right, left)
        && memrefs(left.op)
            .iter()
            .any(|it| memrefs(right.op).contains(it))
}

/// Replaces `generics`, of which there is at least one, with one that has the outputs of all.
pub fn merge<'f>(builder: &Builder<'f>, generics: &[Generic<'f>]) -> Result<Generic<'f>> {
    if let [only] = generics {
        return Ok(only.clone());
    }
    let inputs = Vec::from_iter(generics.iter().flat_map(|it| it.inputs.clone()));
    let outputs = Vec::from_iter(generics.iter().flat_map(|it| it.outputs.clone()));
    let body = |inside: &Builder<'f>, arguments: &[_]| {
        let (elements, olds) = arguments.split_at(inputs.len());
        let (mut elements, mut olds, mut yields) = (elements.iter(), olds.iter(), Vec::new());
        for generic in generics {
            let own = elements.by_ref().take(generic.inputs.len());
            let own = own.chain(olds.by_ref().take(generic.outputs.len()));
            yields.extend(generic.inline_body(inside, &[], own.copied())?);
        }
        Ok(yields)
    };
    let merged = Generic::build(builder, &generics[0].reduces, &inputs, &outputs, body)?;
    for generic in generics {
        builder.erase(generic.op)?;
    }
    Ok(merged)
}
