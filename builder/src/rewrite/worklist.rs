//! Applies rules in the order of MLIR's greedy driver, and tidies up as that does.
//!
//! Where rules compete, the order decides the result. So passes that are ported from C++ need it.

use super::driver::{Driver, MOST_SWEEPS, SPARE_REWRITES};
use super::{Attempt, Report, RuleSet, Strategy};
use crate::Result;
use crate::ir::{Attribute, Block, Builder, Op, OpHooks, Value};
use opsmith_model::ScalarOp;
use rustc_hash::{FxHashMap, FxHashSet};

/// One rewrite may set off a wave through all ops, and each takes a few rules to cross.
const REWRITES_FOR_EACH_OP: usize = 16;

/// Trying an op takes time for each operand, so one with more is not tried again for each that changes.
const MOST_OPERANDS: usize = 256;

/// A stack that holds no op twice.
#[derive(Default)]
struct Worklist<'f> {
    ops: Vec<Op<'f>>,
    /// Those with many operands, which wait until no other is left.
    wide: Vec<Op<'f>>,
    present: FxHashSet<Op<'f>>,
}

impl<'f> Worklist<'f> {
    fn push(&mut self, op: Op<'f>) {
        if self.present.insert(op) {
            self.ops.push(op);
        }
    }

    /// Queues `op`, since one of its operands has changed.
    fn push_user(&mut self, op: Op<'f>) {
        if op.operand_count() <= MOST_OPERANDS {
            self.push(op);
        } else if self.present.insert(op) {
            self.wide.push(op);
        }
    }

    fn pop(&mut self) -> Option<Op<'f>> {
        let next = self.ops.pop().or_else(|| self.wide.pop())?;
        self.present.remove(&next);
        Some(next)
    }

    /// Queues what may change now that `values` have lost a use.
    fn release(&mut self, values: &[Value<'f>]) {
        for value in values {
            let user = value.only_user();
            if let Some(op) = value.definition()
                && (user.is_some() || value.is_unused())
            {
                if let Some(user) = user {
                    self.push_user(user);
                }
                self.push(op);
            }
        }
    }

    fn follow_up(&mut self, attempt: &Attempt<'f>) {
        for &op in attempt.added.iter().rev() {
            match op.region_count() {
                0 => self.push(op),
                _ => op.walk().into_iter().for_each(|op| self.push(op)),
            }
        }
        for &op in attempt.users.iter().flatten() {
            self.push_user(op);
        }
        self.release(&attempt.released);
    }
}

pub fn run<'f>(
    set: &RuleSet,
    allowed: usize,
    builder: &Builder<'f>,
    root: Op<'f>,
) -> Result<Report> {
    let mut driver = Driver::new(set, allowed);
    for _ in 0..MOST_SWEEPS {
        let mut list = Worklist::default();
        for op in gather_constants(&driver, builder, root)? {
            list.push(op);
        }
        if set.strategy == Strategy::TopDown {
            list.ops.reverse();
        }
        builder.forget_facts();
        let has_changed = drain(&mut driver, builder, list)?;
        if !has_changed || driver.allowed == 0 {
            return Ok(driver.report());
        }
    }
    Err(driver.cycle())
}

/// Returns whether anything has changed.
fn drain<'f>(driver: &mut Driver, builder: &Builder<'f>, mut list: Worklist<'f>) -> Result<bool> {
    let limit = SPARE_REWRITES + REWRITES_FOR_EACH_OP * list.ops.len();
    let (mut unvisited, mut streak, mut has_changed) = (list.ops.len(), 0, false);
    while let Some(op) = list.pop().filter(|_| driver.allowed > 0) {
        if list.ops.len() < unvisited {
            (unvisited, streak) = (list.ops.len(), 0);
        }
        if builder.is_erased(op) {
            continue;
        }
        // Asking whether a function is dead would verify all of it.
        if op.results().len() > 0 && op.is_dead() {
            let used = op.used_values();
            driver.note_tidying(op);
            builder.erase(op)?;
            list.release(&used);
            has_changed = true;
        } else {
            let follow_up = |attempt: &mut _| {
                list.follow_up(attempt);
                (streak, has_changed) = (streak + 1, true);
                Ok(())
            };
            driver.rewrite(builder, op, false, None, follow_up)?;
        }
        if streak > limit {
            return Err(driver.cycle().at(op.location().place()));
        }
    }
    Ok(has_changed)
}

/// Merges equal constants, and moves them to the start of their function. Returns the ops that are
/// left, in the order that they had.
fn gather_constants<'f>(
    driver: &Driver,
    builder: &Builder<'f>,
    root: Op<'f>,
) -> Result<Vec<Op<'f>>> {
    let (mut first, mut placed, mut ops) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
    for op in root.walk().into_iter().skip(1) {
        if let Some(value) = constant(builder, op)
            && let Some(home) = home(op, root)
        {
            let (result, dialect) = (op.result()?, op.name().split('.').next());
            let kept = *first
                .entry((home, dialect, value, result.type_ref()))
                .or_insert(result);
            if kept != result {
                driver.note_tidying(op);
                builder.replace(op, &[kept])?;
                continue;
            }
            let is_leading = op.previous().is_none_or(|before| placed.contains(&before));
            if op.block() != Some(home) || !is_leading {
                driver.note_tidying(op);
                builder.at_start(home).move_here(op)?;
            }
            placed.insert(op);
        }
        ops.push(op);
    }
    Ok(ops)
}

fn constant<'f>(builder: &Builder<'f>, op: Op<'f>) -> Option<Attribute<'f>> {
    if op.operand_count() + op.region_count() > 0 || op.results().len() != 1 {
        return None;
    }
    match op.description() {
        Some(description) if let Some(name) = description.constant_attribute() => {
            op.attribute(name)
        }
        Some(description) => {
            crate::error::catch_panic(|| description.constant?(builder, op)).ok()?
        }
        None => op
            .attribute("value")
            .filter(|_| op.scalar() == Some(ScalarOp::Constant)),
    }
}

/// The first block of the outermost region in `root` whose values `op` could use.
fn home<'f>(op: Op<'f>, root: Op<'f>) -> Option<Block<'f>> {
    let is_top = |op: &Op<'f>| op.parent().is_some_and(|it| it == root || it.is_isolated());
    let top = op.ancestors().find(is_top)?;
    let (holder, block) = (top.parent()?, top.block()?);
    (0..holder.region_count())
        .filter_map(|region| holder.body(region))
        .find(|&entry| std::iter::successors(Some(entry), |it| it.next()).any(|it| it == block))
}
