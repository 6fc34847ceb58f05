//! One rule at one op: its right side, and the checks before that takes the op's place.

use super::{Found, Rule};
use crate::error::catch_panic;
use crate::ir::{Builder, Op, Replacing, TypeRef, Value};
use crate::outline::Request;
use crate::{Error, ErrorKind, IntoValues, Operand, Result, Values};
use smallvec::SmallVec;

/// New ops get no more locations than this. Merging a chain would otherwise take quadratic time.
const MOST_LOCATIONS: usize = 32;

/// The builder on the right side of a rule. It adds ops, and changes nothing else.
pub struct Rewriter<'f>(Builder<'f>);

impl<'f> std::ops::Deref for Rewriter<'f> {
    type Target = Builder<'f>;

    fn deref(&self) -> &Builder<'f> {
        &self.0
    }
}

/// Has no implementations, so that the methods that need it cannot be called.
#[diagnostic::on_unimplemented(
    message = "a rule cannot erase or replace ops itself",
    label = "the matched op is still in use by the rule",
    note = "return what takes its place, or `erase()`; the ops that this leaves unused are removed"
)]
pub trait OutsideRule {}

#[doc(hidden)]
impl Rewriter<'_> {
    pub fn erase(&self, _: impl OutsideRule) -> Result<()> {
        decline()
    }

    pub fn replace<T>(&self, _: impl OutsideRule, _: T) -> Result<()> {
        decline()
    }

    pub fn replace_uses<T>(&self, _: impl OutsideRule, _: T) -> Result<()> {
        decline()
    }
}

/// On the right side of a rule, leaves the op as it is and goes on to the next rule.
///
/// # Errors
///
/// Always, with the kind that the driver takes for this.
pub fn decline<T>() -> Result<T> {
    Err(Error::new(ErrorKind::Declined, "its right side declined"))
}

/// The right side of a rule that removes its op. The op's results, if it has any, must be unused.
pub fn erase<'f>() -> [Value<'f>; 0] {
    []
}

/// `replacement`, whose last op also gets the discardable attributes of `from`.
pub fn keep_attributes<'f>(from: Op<'f>, replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    Operand::Op(Box::new(move |builder, expected| {
        let before = builder.last_inserted();
        let values = replacement.into_values(builder, expected)?;
        if let Some(new) = builder.last_inserted().filter(|&last| Some(last) != before) {
            from.discardable_attributes()
                .into_iter()
                .try_for_each(|(name, value)| builder.set_attribute(new, name, value))?;
        }
        Ok(values)
    }))
}

/// `replacement`, whose types may differ from those of the old results. Their users see the new types.
pub fn retyped<'f>(replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    replacing(Replacing::Retyped, replacement)
}

/// `replacement` takes the place of each op that uses the matched one, and that is removed. The rule
/// declines unless there are such ops, each with no effects and results of the same types.
pub fn replace_users<'f>(replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    replacing(Replacing::Users, replacement)
}

fn replacing<'f>(what: Replacing, replacement: impl IntoValues<'f> + 'f) -> Operand<'f> {
    Operand::Op(Box::new(move |builder, _| {
        builder.replacing().set(what);
        replacement.into_values(builder, &[])
    }))
}

fn users(op: Op) -> impl Iterator<Item = Op> {
    op.results().flat_map(Value::uses).map(|(user, _)| user)
}

/// `values`, if they can take the place of what the right side of the rule at `root` says.
fn fit<'f>(builder: &Builder<'f>, root: Op<'f>, values: Values<'f>) -> Result<Values<'f>> {
    let is_unused = || root.results().all(Value::is_unused);
    let is_replaceable = |user: Op<'f>| {
        let types = values.iter().map(|value| value.type_ref());
        !values.is_empty() && user.is_effect_free() && user.results().map(Value::type_ref).eq(types)
    };
    let problem = match builder.replacing().get() {
        Replacing::Users if !is_unused() && users(root).all(is_replaceable) => return Ok(values),
        Replacing::Users => "the op is unused, or a user has effects or other result types",
        Replacing::Retyped if values.len() == root.results().len() => return Ok(values),
        _ if !values.is_empty() => return fit_results(builder, root, values),
        _ if is_unused() => return Ok(values),
        _ => "it erases the op, whose results are still used",
    };
    Err(Error::new(ErrorKind::Declined, problem))
}

/// `values`, with a cast where a tensor differs from the result of `op` only in what is static.
pub(crate) fn fit_results<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    mut values: Values<'f>,
) -> Result<Values<'f>> {
    if values.len() != op.results().len() {
        return Err(op.error(
            ErrorKind::Ir,
            format_args!(
                "has {} result(s), but {} would replace them",
                op.results().len(),
                values.len()
            ),
        ));
    }
    for (value, result) in values
        .iter_mut()
        .zip(op.results())
        .filter(|(value, result)| value.type_ref() != result.type_ref())
    {
        let (found, wanted) = (value.type_ref(), result.type_ref());
        let sizes_agree = found.shape().len() == wanted.shape().len()
            && found
                .shape()
                .iter()
                .zip(wanted.shape())
                .all(|(left, right)| left.zip(right).is_none_or(|(left, right)| left == right));
        if !(found.is_tensor()
            && wanted.is_tensor()
            && found.element_type() == wanted.element_type()
            && sizes_agree)
        {
            return Err(op.error(
                ErrorKind::Ir,
                format_args!("gives `{wanted}`, but a `{found}` would replace it"),
            ));
        }
        *value = builder
            .op("tensor.cast")
            .operands(&[*value])
            .value(wanted)?;
    }
    Ok(values)
}

/// The state of one rule at one op. Only generated code uses it.
pub struct Attempt<'f> {
    builder: Builder<'f>,
    /// The furthest test that the rule has come to.
    reached: usize,
    declined: Option<Error>,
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
}

impl<'f> Attempt<'f> {
    pub(super) fn new(builder: &Builder<'f>) -> Self {
        Self {
            builder: *builder,
            reached: 0,
            declined: None,
            is_trial: false,
            added: SmallVec::new(),
            released: Values::new(),
            users: None,
            absorbed: Vec::new(),
            outlining: None,
        }
    }

    /// Notes that the rule has come to the test `step`.
    #[inline]
    pub fn reach(&mut self, step: usize) {
        self.reached = self.reached.max(step);
    }

    /// Runs `rule` at `op`. Returns whether it rewrote.
    pub(super) fn run(&mut self, rule: &'static Rule, op: Op<'f>) -> Result<bool> {
        let outcome =
            catch_panic(|| (rule.run)(self, op)).unwrap_or_else(|panic| Err(panicked(&panic)));
        outcome.map_err(|error| {
            if error.kind() == ErrorKind::Unsupported {
                return error;
            }
            let blamed = Error::new(
                ErrorKind::Rewrite,
                format!("the rule {rule} failed: {}", error.message()),
            )
            .at(op.location().place());
            error
                .notes()
                .iter()
                .cloned()
                .fold(blamed, |blamed, (place, note)| {
                    blamed.with_note(place, note)
                })
        })
    }

    /// Why `rule` does not apply to `op`, if it does not.
    pub(super) fn explain(
        builder: &Builder<'f>,
        rule: &'static Rule,
        op: Op<'f>,
    ) -> Option<String> {
        let mut attempt = Self {
            is_trial: true,
            ..Self::new(builder)
        };
        match attempt.run(rule, op) {
            Ok(true) => None,
            Ok(false) => Some(attempt.declined.map_or_else(
                || {
                    rule.reasons
                        .get(attempt.reached)
                        .copied()
                        .unwrap_or_default()
                        .to_owned()
                },
                |why| why.message().to_owned(),
            )),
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
        self.replace_with(matched, &mut {
            let mut build = Some(build);
            move |rewriter, expected| {
                build.take().map_or_else(decline, |build| {
                    build(rewriter)?.into_values(rewriter, expected)
                })
            }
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

        let expected: SmallVec<[_; 2]> = root.results().map(Value::type_ref).collect();
        let (outcome, added) =
            self.builder
                .located(root.location())
                .adding_before(root, |builder| {
                    let values = catch_panic(|| build(&Rewriter(*builder), &expected))
                        .unwrap_or_else(|panic| Err(panicked(&panic)))?;
                    fit(builder, root, values)
                });
        let outcome =
            outcome.and_then(|values| check(&self.builder, root, &added, &values).map(|()| values));
        let outcome = outcome.and_then(|values| {
            let ops = matched.iter().flat_map(|found| found.ops.iter().copied());
            self.outlining = Request::find(&self.builder, &added, ops)?;
            Ok(values)
        });
        let values = match outcome {
            Ok(values) if !self.is_trial && self.outlining.is_none() => values,
            _ => {
                added.iter().try_for_each(|&op| self.builder.erase(op))?;
                return match outcome {
                    Err(error) if error.kind() == ErrorKind::Declined => {
                        self.declined = Some(error);
                        Ok(false)
                    }
                    other => other.map(|_| true),
                };
            }
        };
        let mut locations = SmallVec::<[_; 4]>::new();
        for found in matched {
            found
                .ops
                .iter()
                .filter(|_| !added.is_empty())
                .for_each(|op| locations.push(op.location()));
            if found.is_formula {
                self.absorbed.extend(&found.ops);
            }
        }
        let parts: usize = locations.iter().map(|each| each.part_count()).sum();
        if locations.len() > 1 && parts <= MOST_LOCATIONS {
            let fused = self.builder.fused_location(&locations);
            added
                .iter()
                .try_for_each(|&op| self.builder.relocate(op, root.location(), fused))?;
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
        let terminator = self.added.first().filter(|last| last.is_terminator());
        terminator
            .map_or(Ok(()), |&last| verify(last))
            .map(|()| true)
    }

    fn put(&mut self, values: &[Value<'f>], old: Op<'f>) -> Result<()> {
        if let Some(changed) = &mut self.users {
            changed.extend(users(old));
        }
        self.builder.replace(old, values)
    }
}

fn panicked(message: &str) -> Error {
    Error::new(ErrorKind::Rewrite, format!("it panicked: {message}"))
}

fn check<'f>(
    builder: &Builder<'f>,
    root: Op<'f>,
    added: &[Op<'f>],
    values: &[Value<'f>],
) -> Result<()> {
    // In a graph region an op can use its own result, and nothing can then take its place.
    let is_own = |value: &Value<'f>| value.definition() == Some(root);
    if values.iter().any(is_own) || added.iter().any(|op| op.operands().iter().any(is_own)) {
        return Err(Error::new(
            ErrorKind::Declined,
            "its right side uses the result that it would replace",
        ));
    }
    if root.is_terminator() != added.first().is_some_and(|last| last.is_terminator())
        || added.iter().skip(1).any(|op| op.is_terminator())
    {
        return Err(Error::ir(
            "a terminator, and only a terminator, must be replaced by one",
        ));
    }
    let mut verified = added
        .iter()
        .filter(|&&op| !builder.is_known_sound(op) && !op.is_terminator());
    verified.try_for_each(|&op| verify(op))
}

fn verify(op: Op) -> Result<()> {
    op.verify()
        .map_err(|error| Error::ir(format!("it built invalid IR: {}", error.message())))
}
