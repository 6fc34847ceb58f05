//! One rule at one op: its right side, and the checks before that takes the op's place.

use super::changes::Changes;
use super::conversion::Converted;
use super::right_side::{Rewriter, fit, users};
use super::{Found, Rule, Spared};
use crate::emit::decline;
use crate::error::guarded;
use crate::ir::{Builder, Fact, Op, Replacing, TypeRef, Value, matched};
use crate::outline::Request;
use crate::sign::enter_match;
use crate::{Error, ErrorKind, IntoValues, Region, Result, Values};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;

/// New ops get no more locations than this. Merging a chain would otherwise take quadratic time.
const MOST_LOCATIONS: usize = 32;

/// The state of one rule at one op, for a rule that does [its own matching](Rule::with_matcher).
pub struct Attempt<'f> {
    builder: Builder<'f>,
    spared: SmallVec<[Spared; 2]>,
    /// The furthest test that the rule has come to, and why it does not apply if it stops there.
    reached: (usize, &'static str),
    declined: Option<Error>,
    /// In a conversion: the types that stand for those of the root's results.
    pub(super) converted: Option<Converted<'f>>,
    /// Whether to undo the right side even if it succeeds.
    is_trial: bool,
    /// After a rewrite: the ops that it added, the last first.
    pub(super) added: SmallVec<[Op<'f>; 4]>,
    /// The values that the replaced op used.
    pub(super) released: Values<'f>,
    /// The ops that have been given a new operand, if the driver wants them.
    pub(super) users: Option<Vec<Op<'f>>>,
    /// The matched ops that may be removed with their checks, since a formula accounts for those.
    pub(super) absorbed: Vec<Op<'f>>,
    /// What is left to do if the right side is `outline`.
    pub(super) outlining: Option<Box<Request<'f>>>,
    /// Where each change is noted, if the driver wants that.
    pub(super) changes: Option<Rc<RefCell<Changes>>>,
}

/// What a guard has in place of the builder. It cannot change the IR.
#[derive(Clone, Copy, Debug)]
pub struct Inquirer<'f>(Builder<'f>);

impl<'f> Inquirer<'f> {
    /// See [`Builder::fact`].
    pub fn fact<F: Fact>(&self, value: Value<'f>) -> F {
        self.0.fact(value)
    }
}

impl<'f> Attempt<'f> {
    pub(super) fn new(builder: &Builder<'f>, spared: &[Spared]) -> Self {
        Self {
            builder: *builder,
            spared: spared.into(),
            reached: (0, "it does not match"),
            declined: None,
            converted: None,
            is_trial: false,
            added: SmallVec::new(),
            released: Values::new(),
            users: None,
            absorbed: Vec::new(),
            outlining: None,
            changes: None,
        }
    }

    /// What a guard asks for facts.
    pub fn inquirer(&self) -> Inquirer<'f> {
        Inquirer(self.builder)
    }

    /// Notes that the rule has come to its test number `step`. If it gets no further,
    /// [`explain`](super::RuleSet::explain) gives `reason`.
    #[inline]
    pub fn reach(&mut self, step: usize, reason: &'static str) {
        if step >= self.reached.0 {
            self.reached = (step, reason);
        }
    }

    /// Whether `matched`, the root first, agree on the sign of each value. If so, the guard and the
    /// right side see those signs.
    pub fn agree(&mut self, matched: &[&Found<'f>]) -> bool {
        let (mut plain, mut formulas) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for found in matched {
            match &found.formula {
                Some(readings) => formulas.push(&**readings),
                None => plain.push(found.op()),
            }
        }
        let agree = (matched.first()).is_some_and(|root| enter_match(root.op(), &plain, &formulas));
        for found in matched {
            found.note_disguise();
        }
        agree
    }

    /// Runs `rule` at `op`. Returns whether it rewrote.
    pub(super) fn run(&mut self, rule: &Rule, op: Op<'f>) -> Result<bool> {
        let outcome = matched::scope(|| guarded(|| (rule.run)(self, op)));
        outcome.map_err(|error| {
            if error.kind() == ErrorKind::Unsupported {
                return error;
            }
            let context = format!("the rule {rule} failed");
            error
                .wrapped(ErrorKind::Rewrite, &context)
                .at(op.location().place())
        })
    }

    /// Why `rule` does not apply to `op`, if it does not.
    pub(super) fn explain(
        builder: &Builder<'f>,
        spared: &[Spared],
        rule: &Rule,
        op: Op<'f>,
        converted: Option<Converted<'f>>,
    ) -> Option<String> {
        let mut attempt = Self {
            converted,
            is_trial: true,
            ..Self::new(builder, spared)
        };
        match attempt.run(rule, op) {
            Ok(true) => None,
            Ok(false) if let Some(why) = attempt.declined => Some(why.message().to_owned()),
            Ok(false) => Some(attempt.reached.1.to_owned()),
            Err(error) => Some(error.message().to_owned()),
        }
    }

    /// Replaces the first of `matched` with what `build` gives. Returns `false` if that declines.
    ///
    /// # Errors
    ///
    /// If `build` fails or gives invalid IR. The IR is then as it was.
    pub fn replace<T: IntoValues<'f>>(
        &mut self,
        matched: &[&Found<'f>],
        build: impl FnOnce(&Rewriter<'f>) -> Result<T>,
    ) -> Result<bool> {
        let mut build = Some(build);
        self.replace_with(matched, &mut |rewriter, expected| match build.take() {
            Some(build) => build(rewriter)?.into_values(rewriter, expected),
            None => decline(),
        })
    }

    /// Not generic, so that it is compiled once and not for each rule.
    fn replace_with(
        &mut self,
        matched: &[&Found<'f>],
        build: &mut dyn FnMut(&Rewriter<'f>, &[TypeRef<'f>]) -> Result<Values<'f>>,
    ) -> Result<bool> {
        let Some(root) = matched.first().map(|found| found.op()) else {
            return Ok(false);
        };
        let mut ops = matched.iter().flat_map(|found| &found.ops);
        if ops.any(|&op| self.spared.iter().any(|test| test(op))) {
            let why = "it matches an op that its set spares";
            self.declined = Some(Error::new(ErrorKind::Rewrite, why));
            return Ok(false);
        }

        let ends_block = root.is_terminator();
        let expected: SmallVec<[_; 2]> = match &self.converted {
            Some(converted) => converted.types.clone(),
            None => root.results().map(Value::type_ref).collect(),
        };
        let (outcome, added) =
            self.builder
                .located(root.location())
                .adding_before(root, |builder| {
                    let values = guarded(|| build(&Rewriter(*builder), &expected))?;
                    match &self.converted {
                        Some(converted) => converted.fit(builder, root, values),
                        None => fit(builder, root, values),
                    }
                });
        let outcome = outcome.and_then(|values| {
            if matched[0].formula.is_none() {
                check_regions(&self.builder, root)?;
            }
            check(&self.builder, root, ends_block, &added, &values)?;
            let ops = matched.iter().flat_map(|found| found.ops.iter().copied());
            self.outlining = Request::find(&self.builder, &added, ops)?;
            Ok(values)
        });
        let values = match outcome {
            Ok(values) if !self.is_trial && self.outlining.is_none() => values,
            _ => {
                for &op in &added {
                    self.builder.erase(op)?;
                }
                return match outcome {
                    Err(error) if error.is_declining() => {
                        self.declined = Some(error);
                        Ok(false)
                    }
                    other => other.map(|_| true),
                };
            }
        };
        let mut locations = SmallVec::<[_; 4]>::new();
        for found in matched {
            if !added.is_empty() {
                locations.extend(found.ops.iter().map(|op| op.location()));
            }
            if found.formula.is_some() {
                self.absorbed.extend(&found.ops);
            }
        }
        let parts: usize = locations.iter().map(|each| each.part_count()).sum();
        if locations.len() > 1 && parts <= MOST_LOCATIONS {
            let fused = self.builder.fused_location(&locations);
            for &op in &added {
                self.builder.relocate(op, root.location(), fused)?;
            }
        }
        if let Some(changes) = &self.changes {
            let keeps_types = self.builder.replacing().get() == Replacing::Results;
            changes.borrow_mut().note_rewrite(root, &added, keeps_types);
        }
        self.released = root.used_values();
        self.added = added;
        if self.builder.replacing().get() == Replacing::Users {
            while let Some(user) = root.results().find_map(Value::first_user) {
                self.released.extend(user.used_values());
                self.put(&values, user)?;
            }
            self.builder.erase(root)?;
        } else if values.is_empty() {
            self.builder.erase(root)?;
        } else {
            self.put(&values, root)?;
        }
        // A terminator verifies only once it is last.
        if ends_block && let Some(&last) = self.added.first() {
            verify(last)?;
        }
        Ok(true)
    }

    fn put(&mut self, values: &[Value<'f>], old: Op<'f>) -> Result<()> {
        if let Some(changed) = &mut self.users {
            changed.extend(users(old));
        }
        self.builder.replace(old, values)
    }
}

fn check_regions<'f>(builder: &Builder<'f>, root: Op<'f>) -> Result<()> {
    let is_dropped = |region: Region| !builder.has_taken(region.position) && region.has_effects();
    if root.regions().any(is_dropped) {
        let problem =
            "it would drop the effects in a region; use `take_body`, `inline` or `discard`";
        return Err(Error::new(ErrorKind::Rewrite, problem).declining());
    }
    Ok(())
}

fn check<'f>(
    builder: &Builder<'f>,
    root: Op<'f>,
    ends_block: bool,
    added: &[Op<'f>],
    values: &[Value<'f>],
) -> Result<()> {
    // In a graph region an op can use its own result, and nothing can then take its place.
    let is_own = |value: &Value<'f>| value.definition() == Some(root);
    if values.iter().any(is_own) || added.iter().any(|op| op.operands().iter().any(is_own)) {
        let problem = "its right side uses the result that it would replace";
        return Err(Error::new(ErrorKind::Rewrite, problem).declining());
    }
    let misplaced = || Error::ir("a terminator, and only a terminator, must be replaced by one");
    if ends_block && !added.first().is_some_and(|last| last.is_terminator()) {
        return Err(misplaced());
    }
    let others = &added[ends_block.into()..];
    let doubtful = others.iter().filter(|&&op| !builder.is_known_sound(op));
    if doubtful.clone().any(|op| op.is_terminator()) {
        return Err(misplaced());
    }
    for &op in doubtful {
        verify(op)?;
    }
    Ok(())
}

fn verify(op: Op) -> Result<()> {
    op.verify()
        .map_err(|error| error.prefixed("it built invalid IR"))
}
