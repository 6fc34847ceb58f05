//! Applies rules to a fixed point.
//!
//! It sweeps from the top down, so that producers are rewritten before their users, and follows up
//! each rewrite at once with the ops that it added. It sweeps again only if that could find more.

use super::changes::Changes;
use super::conversion::Converted;
use super::tree::Tree;
use super::{Attempt, Report, RuleSet};
use crate::ir::{Block, Builder, Op, Visitor};
use crate::outline::Symbols;
use crate::{Error, ErrorKind, Result};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

/// Rules are taken to cycle when one op leads to more than this many rewrites, plus a few for each
/// op before it, since a rule may carry something all the way up.
pub const SPARE_REWRITES: usize = 2000;
const REWRITES_FOR_EACH_OP: usize = 4;

/// A sweep follows its rewrites up, so rules that end need very few.
pub const MOST_SWEEPS: usize = 100;

/// Only the last rewrites tell which rules cycle.
const REMEMBERED: usize = 100;

/// Searching this many takes less time than making a set of them.
const FEW_OPS: usize = 32;

/// The ops to try next, each with whether it is new.
type Pending<'f> = SmallVec<[(Op<'f>, bool); 8]>;

pub struct Driver<'a> {
    set: &'a RuleSet,
    tree: &'a Tree,
    counts: Vec<usize>,
    recent: VecDeque<usize>,
    candidates: Vec<usize>,
    /// How many more rewrites may be made.
    pub allowed: usize,
    visited: usize,
    /// Whether an op that the sweep has passed could match after a later rewrite.
    is_unsettled: bool,
    outlined: Symbols,
    changes: Option<Rc<RefCell<Changes>>>,
}

/// `sweep` visits each op once.
pub fn run(
    set: &RuleSet,
    allowed: usize,
    mut sweep: impl FnMut(&mut Visitor) -> Result<()>,
) -> Result<Report> {
    let mut driver = Driver::new(set, allowed);
    for _ in 0..MOST_SWEEPS {
        let before = driver.allowed;
        (driver.visited, driver.is_unsettled) = (0, false);
        sweep(&mut |builder, op| driver.visit(builder, op))?;
        if driver.allowed == before || !driver.is_unsettled {
            return Ok(driver.report());
        }
    }
    Err(driver.cycle())
}

impl<'a> Driver<'a> {
    pub fn new(set: &'a RuleSet, allowed: usize) -> Self {
        Self {
            set,
            tree: set.tree.get_or_init(|| Tree::new(&set.rules)),
            counts: vec![0; set.rules.len()],
            recent: VecDeque::new(),
            candidates: Vec::new(),
            allowed,
            visited: 0,
            is_unsettled: false,
            outlined: Symbols::default(),
            changes: set.notes_changes.then(Rc::default),
        }
    }

    pub fn report(self) -> Report {
        Report {
            last: self.recent.back().map(|&rule| self.set.rules[rule].clone()),
            fired: self.set.rules.iter().cloned().zip(self.counts).collect(),
            changes: self.changes.map(|changes| changes.take()),
        }
    }

    /// `op` is about to be removed as unused, or is a constant that is about to be merged or moved.
    pub fn note_tidying(&self, op: Op) {
        if let Some(changes) = &self.changes {
            changes.borrow_mut().note_tidying(op);
        }
    }

    fn visit<'f>(&mut self, builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
        self.visited += 1;
        let (mut pending, mut streak) = (Pending::new(), 0);
        let mut next = Some((op, true));
        while let Some((op, is_in_order)) = next.filter(|_| self.allowed > 0) {
            let follow = |attempt: &mut _| follow_up(builder, attempt, &mut pending);
            streak += usize::from(self.rewrite(builder, op, is_in_order, None, follow)?);
            if streak > SPARE_REWRITES + REWRITES_FOR_EACH_OP * self.visited {
                return Err(self.cycle().at(op.location().place()));
            }
            next = std::iter::from_fn(|| pending.pop()).find(|&(op, _)| !builder.is_erased(op));
        }
        Ok(())
    }

    /// Tries the rules at `op`. If one fires, `follow_up` is told what it did.
    pub fn rewrite<'f>(
        &mut self,
        builder: &Builder<'f>,
        op: Op<'f>,
        is_in_order: bool,
        converted: Option<&Converted<'f>>,
        follow_up: impl FnOnce(&mut Attempt<'f>) -> Result<()>,
    ) -> Result<bool> {
        self.candidates.clear();
        self.tree.candidates(op, &mut self.candidates);
        if self.candidates.is_empty() || self.outlined.has_made(op) {
            return Ok(false);
        }
        // The tree's verdict on an op changes only if a producer is rewritten later, and in a
        // function of one block all producers come first. A rule's own verdict can rest on anything.
        let is_straight = |block: Block| {
            block.next().is_none()
                && block.parent().is_some_and(|parent| {
                    parent.name() == "func.func" && parent.body(0) == Some(block)
                })
        };
        self.is_unsettled =
            self.is_unsettled || !is_in_order || !op.block().is_some_and(is_straight);
        self.candidates.sort_unstable();
        self.candidates.dedup();
        for &rule in &self.candidates {
            let mut attempt = Attempt::new(builder, &self.set.spared);
            attempt.converted = converted.cloned();
            attempt.users = self.set.strategy.is_greedy().then(Vec::new);
            attempt.changes.clone_from(&self.changes);
            if attempt.run(&self.set.rules[rule], op)? {
                (self.counts[rule], self.allowed) = (self.counts[rule] + 1, self.allowed - 1);
                if self.recent.len() == REMEMBERED {
                    self.recent.pop_front();
                }
                self.recent.push_back(rule);
                if let Some(request) = attempt.outlining.take() {
                    self.is_unsettled = true;
                    if let Some(changes) = &self.changes {
                        changes.borrow_mut().note_unbounded();
                    }
                    request.grant(builder, &mut self.outlined)?;
                } else {
                    follow_up(&mut attempt)?;
                }
                return Ok(true);
            }
            self.is_unsettled = true;
        }
        Ok(false)
    }

    pub fn cycle(&self) -> Error {
        let rules: BTreeSet<_> = self.recent.iter().collect();
        let names = rules.iter().map(|&&rule| &self.set.rules[rule]).join(", ");
        let message = format!("these rules keep rewriting without end: {names}");
        Error::new(ErrorKind::Rewrite, message)
    }
}

/// Removes the ops that a rewrite left unused, and queues those that may match now.
fn follow_up<'f>(
    builder: &Builder<'f>,
    attempt: &mut Attempt<'f>,
    pending: &mut Pending<'f>,
) -> Result<()> {
    let (added, released) = (&attempt.added, &mut attempt.released);
    let many: Option<FxHashSet<_>> = (added.len() > FEW_OPS).then(|| added.iter().collect());
    let is_old = |op: Op<'f>| match &many {
        Some(many) => !many.contains(&op),
        None => !added.contains(&op),
    };
    released.extend(added.iter().filter_map(|op| op.results().next()));
    while let Some(value) = released.pop() {
        if !value.is_unused() {
            // A guard on the number of uses may hold now.
            if let Some(user) = value.only_user()
                && is_old(user)
                && value.definition().is_none_or(is_old)
            {
                pending.push((user, false));
            }
        } else if let Some(op) = value.definition().filter(|&op| !builder.is_erased(op)) {
            if op.is_dead()
                || attempt.absorbed.contains(&op) && op.results().all(|result| result.is_unused())
            {
                released.extend_from_slice(&op.used_values());
                if let Some(changes) = &attempt.changes {
                    changes.borrow_mut().note_tidying(op);
                }
                builder.erase(op)?;
            } else if is_old(op) {
                // A rule may erase an op with effects now.
                pending.push((op, false));
            }
        }
    }
    for &op in added {
        match op.region_count() {
            0 => pending.push((op, true)),
            _ => pending.extend(op.walk().into_iter().rev().map(|op| (op, true))),
        }
    }
    Ok(())
}
