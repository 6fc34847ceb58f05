//! Applies rules to a fixed point.
//!
//! It sweeps from the top down, so that producers are rewritten before their users, and follows up
//! each rewrite at once with the ops that it added. A sweep that changes nothing ends it.

use super::tree::Tree;
use super::{Attempt, Report, Rule, RuleSet};
use crate::ir::{Builder, Op};
use crate::{Error, ErrorKind, Result};
use std::collections::VecDeque;

/// Rules are taken to cycle when one op leads to more than this many rewrites, plus a few for each
/// op in the IR, since a rule may carry something from one end of the IR to the other.
const SPARE_REWRITES: usize = 2000;
const REWRITES_FOR_EACH_OP: usize = 4;

/// A sweep follows its rewrites up, so rules that end need very few.
const MOST_SWEEPS: usize = 100;

/// Only the last rewrites tell which rules cycle.
const REMEMBERED: usize = 100;

struct Driver<'a, 'f> {
    set: &'a RuleSet,
    tree: &'a Tree,
    builder: &'a Builder<'f>,
    counts: Vec<usize>,
    recent: VecDeque<usize>,
    pending: Vec<Op<'f>>,
    candidates: Vec<usize>,
    attempt: Attempt<'f>,
}

pub fn run<'f>(
    set: &RuleSet,
    builder: &Builder<'f>,
    holder: Option<Op<'f>>,
    mut allowed: usize,
) -> Result<Report> {
    let tree = set.tree.get_or_init(|| Tree::new(&set.rules));
    let (recent, pending, candidates) = Default::default();
    let mut driver = Driver {
        set,
        tree,
        builder,
        counts: vec![0; set.rules.len()],
        recent,
        pending,
        candidates,
        attempt: Attempt::new(builder),
    };
    let mut limit = None;
    for sweep in 0.. {
        let (ops, before) = (holder.map(Op::walk).unwrap_or_default(), allowed);
        let limit = *limit.get_or_insert(SPARE_REWRITES + REWRITES_FOR_EACH_OP * ops.len());
        for &op in ops.iter().skip(1) {
            let mut streak = 0;
            driver.pending.push(op);
            while let Some(op) = driver.pending.pop() {
                if allowed > 0 && !builder.is_erased(op) && driver.rewrite(op)? {
                    (streak, allowed) = (streak + 1, allowed - 1);
                    if streak > limit || sweep > MOST_SWEEPS {
                        return Err(driver.cycle(op));
                    }
                }
            }
        }
        if allowed == before {
            break;
        }
    }
    Ok(Report {
        last: driver.recent.back().map(|&rule| set.rules[rule]),
        fired: set.rules.iter().copied().zip(driver.counts).collect(),
    })
}

impl<'f> Driver<'_, 'f> {
    fn rewrite(&mut self, op: Op<'f>) -> Result<bool> {
        self.candidates.clear();
        self.tree.candidates(op, &mut self.candidates);
        self.candidates.sort_unstable();
        self.candidates.dedup();
        for position in 0..self.candidates.len() {
            let rule = self.candidates[position];
            if self.attempt.run(self.set.rules[rule], op)? {
                self.counts[rule] += 1;
                if self.recent.len() == REMEMBERED {
                    self.recent.pop_front();
                }
                self.recent.push_back(rule);
                return self.follow_up().map(|()| true);
            }
        }
        Ok(false)
    }

    /// Removes the ops that the last rewrite left unused, and queues those that may match now.
    fn follow_up(&mut self) -> Result<()> {
        let Attempt {
            added,
            released,
            absorbed,
            ..
        } = &mut self.attempt;
        released.extend(added.iter().filter_map(|op| op.results().next()));
        while let Some(value) = released.pop() {
            let Some(op) = value.definition().filter(|&op| !self.builder.is_erased(op)) else {
                continue;
            };
            if op.is_dead()
                || absorbed.contains(&op) && op.results().all(|result| result.is_unused())
            {
                match op.region_count() {
                    0 => released.extend(op.operands()),
                    _ => released.extend(op.walk().into_iter().flat_map(Op::operands)),
                }
                self.builder.erase(op)?;
            } else if !added.contains(&op) {
                // A guard on the number of uses may hold now.
                self.pending
                    .extend(value.only_user().filter(|user| !added.contains(user)));
            }
        }
        for &op in &*added {
            match op.region_count() {
                0 => self.pending.push(op),
                _ => self.pending.extend(op.walk().into_iter().rev()),
            }
        }
        Ok(())
    }

    fn cycle(&self, op: Op<'f>) -> Error {
        let rules: std::collections::BTreeSet<_> = self.recent.iter().collect();
        let rules: Vec<&Rule> = rules
            .into_iter()
            .map(|&rule| self.set.rules[rule])
            .collect();
        let names: Vec<_> = rules.iter().map(ToString::to_string).collect();
        Error::new(
            ErrorKind::Rewrite,
            format!(
                "these rules keep rewriting without end: {}",
                names.join(", ")
            ),
        )
        .at(op.location().place())
    }
}
