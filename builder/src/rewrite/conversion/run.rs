//! Visits each op once, before the ops that it holds, and then the ops that took its place.

use super::Conversion;
use super::casts::{self, Converted, cast};
use super::legality::{Legality, Marks};
use super::structure::{passes_values_on, retype, retype_constant, retype_ends, retype_regions};
use super::types::Types;
use crate::ir::{Block, Builder, Op, Value};
use crate::rewrite::driver::Driver;
use crate::rewrite::{Attempt, RuleSet};
use crate::{Error, ErrorKind, Result};
use opsmith_model::ScalarOp;

/// How many rules may follow one another on the way from one op to legal ones. Each op with a region that
/// is converted counts for the ops inside it too.
const LONGEST_CHAIN: usize = 1000;

struct Run<'a, 'f> {
    marks: Marks<'a>,
    builder: &'a Builder<'f>,
    root: Op<'f>,
    types: Types<'a, 'f>,
    rules: Option<(&'a RuleSet, Driver<'a>)>,
    /// The ops to visit, the next last. Each has the number of rules that led to it.
    pending: Vec<(Op<'f>, usize)>,
}

pub fn run<'f>(conversion: &Conversion, builder: &Builder<'f>, root: Op<'f>) -> Result<()> {
    let rules = conversion.rules.as_ref();
    let mut run = Run {
        marks: Marks::new(conversion, builder.context())?,
        builder,
        root,
        types: Types::new(conversion, builder),
        rules: rules.map(|rules| (rules, Driver::new(rules, usize::MAX))),
        pending: Vec::new(),
    };
    run.enter(root, 0);
    while let Some((op, chain)) = run.pending.pop() {
        if !builder.is_erased(op) {
            run.visit(op, chain)
                .map_err(|error| error.at(op.location().place()))?;
        }
    }
    match casts::resolve(conversion, builder, root)?.first() {
        Some(&left) if conversion.is_full => Err(blame_cast(left)),
        _ => Ok(()),
    }
}

impl<'f> Run<'_, 'f> {
    fn enter(&mut self, op: Op<'f>, chain: usize) {
        let first = self.pending.len();
        self.pending
            .extend(op.blocks().flat_map(Block::ops).map(|inner| (inner, chain)));
        self.pending[first..].reverse();
    }

    fn visit(&mut self, mut op: Op<'f>, chain: usize) -> Result<()> {
        let (builder, legality) = (self.builder, self.marks.legality(op)?);
        if legality == Legality::Illegal && op.region_count() > 0 {
            // A rule that takes a region finds it with the types of the op that it builds.
            retype_regions(builder, &mut self.types, op)?;
            retype_ends(builder, &mut self.types, op)?;
        }
        if matches!(legality, Legality::Illegal | Legality::Unmarked)
            && self.rewrite(op, legality, chain)?
        {
            return Ok(());
        }
        let values = op
            .operands()
            .into_iter()
            .chain(op.results())
            .map(Value::type_ref);
        if op.region_count() == 0 && !self.types.changes_any(values)? {
            return Ok(());
        }
        if legality != Legality::Kept && op.scalar() == Some(ScalarOp::Constant) {
            retype_constant(builder, &mut self.types, op)?;
        }
        if legality == Legality::Retyped || legality != Legality::Kept && self.follows_types(op)? {
            op = retype(builder, &mut self.types, op)?;
            retype_regions(builder, &mut self.types, op)?;
        }
        self.enter(op, chain);
        Ok(())
    }

    /// Tries the rules on `op`, while it has converted operands. Returns whether one has replaced it.
    fn rewrite(&mut self, op: Op<'f>, legality: Legality, chain: usize) -> Result<bool> {
        let (builder, old) = (&self.builder.at(op), op.operands());
        let Some((rules, driver)) = &mut self.rules else {
            return if legality == Legality::Illegal {
                Err(blocked(op))
            } else {
                Ok(false)
            };
        };
        for (position, &operand) in old.iter().enumerate() {
            if !self.types.changes(operand.type_ref())? {
                continue;
            }
            let parts = cast(
                builder,
                &[operand],
                &self.types.convert(operand.type_ref())?,
            )?;
            let seen = match parts[..] {
                [only] => only,
                _ => builder
                    .op(crate::ir::CAST)
                    .operands(&parts)
                    .value(operand.type_ref())?,
            };
            if seen != operand {
                builder.set_operand(op, position, seen)?;
            }
        }
        let (mut converted, pending) = (
            Converted::of(&mut self.types, op.results())?,
            &mut self.pending,
        );
        // Such users get converted operands next, and until then nothing verifies them.
        let mut must_follow = |user: Op<'f>| {
            user.block() == op.block() && self.marks.of_name(user) == Some(Legality::Illegal)
        };
        converted.needs_casts = !converted.is_one_for_one()
            || !op
                .results()
                .all(|result| result.users().all(&mut must_follow));
        let follow_up = |attempt: &mut Attempt<'f>| {
            pending.extend(attempt.added.iter().map(|&new| (new, chain + 1)));
            Ok(())
        };
        let mut outcome = match chain {
            LONGEST_CHAIN.. => Err(driver.cycle()),
            _ => driver.rewrite(builder, op, true, Some(&converted), follow_up),
        };
        if legality == Legality::Illegal && matches!(outcome, Ok(false)) {
            outcome = Err(explain(builder, rules, op, &converted));
        }
        if !builder.is_erased(op) {
            for (position, &operand) in old.iter().enumerate() {
                builder.set_operand(op, position, operand)?;
            }
        }
        outcome
    }

    /// Whether `op` only passes values on. A terminator follows the op that holds it, which would not match it otherwise.
    fn follows_types(&mut self, op: Op<'f>) -> Result<bool> {
        if !passes_values_on(op) {
            return Ok(false);
        }
        let Some(holder) = op.parent().filter(|_| op.is_terminator()) else {
            return Ok(true);
        };
        Ok(holder != self.root
            && match self.marks.legality(holder)? {
                Legality::Kept => false,
                Legality::Retyped => true,
                _ => passes_values_on(holder),
            })
    }
}

fn blocked(op: Op) -> Error {
    op.error(
        ErrorKind::Rewrite,
        "must go in this conversion, but no rule replaces it",
    )
}

/// The error for an op that stays, with why each rule for such ops does not apply.
fn explain<'f>(
    builder: &Builder<'f>,
    rules: &RuleSet,
    op: Op<'f>,
    converted: &Converted<'f>,
) -> Error {
    let mut error = blocked(op);
    for rule in rules.rules.iter().filter(|rule| rule.may_have_root(op)) {
        if let Some(reason) =
            Attempt::explain(builder, &rules.spared, rule, op, Some(converted.clone()))
        {
            error = error.with_note(None, format!("the rule {rule} does not apply: {reason}"));
        }
    }
    error
}

/// The error for a cast that stays, at an op that keeps it there.
fn blame_cast(cast: Op) -> Error {
    let types = |values: &[Value]| {
        format!(
            "{:?}",
            Vec::from_iter(values.iter().map(|it| it.type_ref()))
        )
    };
    let (from, to) = (
        types(&cast.operands()),
        types(&Vec::from_iter(cast.results())),
    );
    let user = cast.results().find_map(Value::first_user).unwrap_or(cast);
    let problem = format!(
        "needs {to} where the conversion leaves {from}; convert the ops on both sides, or use `materialize`"
    );
    user.error(ErrorKind::Rewrite, problem)
}
