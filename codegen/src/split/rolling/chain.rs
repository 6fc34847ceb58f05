//! Finds generics that feed one another, and that can all wait until the last of them runs.

use crate::kernel::has_kernel;
use crate::split::taps::{may_touch, may_write, memrefs};
use crate::split::{count_taps, may_be_split};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::structured::Generic;
use rustc_hash::{FxHashMap, FxHashSet};
use std::iter::successors;

/// All the rings must fit in the cache together.
const MOST_STAGES: usize = 12;

/// How many ops may lie between two stages. A limit keeps the time linear.
const FARTHEST: usize = 200;

/// A longer reduction needs register tiles of several rows.
const MOST_TERMS: usize = 4;

pub struct Chain<'f> {
    /// In the order in which they run.
    pub stages: Vec<Generic<'f>>,
}

fn is_stage(generic: &Generic) -> bool {
    may_be_split(generic)
        && count_taps(generic) <= MOST_TERMS
        && generic
            .outputs
            .iter()
            .all(|it| it.is_projection() && it.subscripts.len() > 1)
}

/// Those of `generics` that load from the result of another, or come a few stages after one that does.
pub fn possible_ends<'f>(generics: &[Op<'f>]) -> Vec<Op<'f>> {
    let (mut written, mut ends) = (FxHashSet::default(), Vec::new());
    let mut distances = FxHashMap::<Value, usize>::default();
    let outside_loops = generics.iter().copied().filter(|&op| !is_in_loop(op));
    for generic in outside_loops.filter_map(Generic::read).filter(is_stage) {
        let is_link =
            |op: Op<'f>| op.name() == "memref.load" && written.contains(&op.operands()[0]);
        let distance = if generic.body.walk().any(is_link) {
            Some(1)
        } else {
            let known = generic.accesses().filter_map(|it| distances.get(&it.value));
            known.min().map(|distance| distance + 1)
        };
        let outputs = generic.outputs.iter().map(|output| output.value);
        if let Some(distance) = distance.filter(|&distance| distance < MOST_STAGES) {
            distances.extend(outputs.clone().map(|output| (output, distance)));
            ends.push(generic.op);
        }
        written.extend(outputs);
    }
    ends
}

impl<'f> Chain<'f> {
    pub fn ending_in(module: &Builder<'f>, last: Generic<'f>, calls: &[Op<'f>]) -> Result<Self> {
        let (mut stages, mut wanted) = (Vec::new(), vec![last.outputs[0].value]);
        let (mut passed, mut gap) = (Vec::new(), 0);
        for op in successors(Some(last.op), |op| op.previous()) {
            let feeds = |it: &Generic<'f>| it.outputs.iter().any(|it| wanted.contains(&it.value));
            let can_wait = |generic: &Generic<'f>| {
                let (used, outputs) = (memrefs(op), &generic.outputs);
                passed.iter().all(|&other| {
                    !used.iter().any(|&it| may_write(other, it, calls))
                        && !outputs.iter().any(|it| may_touch(other, it.value, calls))
                })
            };
            if let Some(generic) = Generic::read(op).filter(feeds)
                && is_stage(&generic)
                && can_wait(&generic)
                && has_kernel(&module.at(op), &generic)?
            {
                wanted.extend(memrefs(op));
                stages.push(generic);
                gap = 0;
            } else {
                gap += 1;
                if !op.is_effect_free() && op.name() != "cf.assert" {
                    passed.push(op);
                }
            }
            if stages.is_empty() || stages.len() == MOST_STAGES || gap > FARTHEST {
                break;
            }
        }
        stages.reverse();
        Ok(Self { stages })
    }
}
