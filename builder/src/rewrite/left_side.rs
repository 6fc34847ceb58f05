//! Rules for programs that cannot use the macro, since they learn their rules only as they run.
//!
//! The pattern is data here. It is matched by the same steps that `#[rewrite]` writes out as code.

use super::pattern::Ways;
use super::{Attempt, Found, Pattern, Rule, Shape};
use crate::ir::{Builder, Op, Value};
use crate::{Error, ErrorKind, Operand, Result};

/// The pattern of a [`Rule::new`]: an op, and where its operands come from.
#[derive(Clone, Debug)]
pub struct LeftSide {
    /// It says nothing of the operands.
    shape: Shape,
    operands: Vec<Self>,
}

impl LeftSide {
    /// Any value. As a whole pattern, any op with no effects.
    pub const ANY: Self = Self {
        shape: Shape::Any,
        operands: Vec::new(),
    };

    /// An op, a class of ops or a formula, whose first operands match `operands`. An op with
    /// fewer operands never matches. A commutative op
    /// matches as written and then swapped.
    pub fn op<'f, P: Pattern<'f>>(operands: impl IntoIterator<Item = Self>) -> Self {
        Self {
            shape: Shape::Op(P::DESCRIPTION, &[]),
            operands: operands.into_iter().collect(),
        }
    }

    /// An op of any dialect, registered or not, by its full name. Its operands are never swapped.
    pub fn named(name: &'static str, operands: impl IntoIterator<Item = Self>) -> Self {
        Self {
            shape: Shape::Named(name),
            operands: operands.into_iter().collect(),
        }
    }

    /// Its op, and its operands.
    #[doc(hidden)]
    pub fn parts(&self) -> (Shape, &[Self]) {
        (self.shape, &self.operands)
    }

    fn value_count(&self) -> usize {
        self.operands
            .iter()
            .map(|operand| 1 + operand.value_count())
            .sum()
    }
}

impl Rule {
    /// A rule that replaces an op which matches `left` with what `right` gives.
    ///
    /// `right` gets a builder, the op, and the value of each operand in `left`, in the order in which they
    /// are written. It can [`decline`](super::decline), which does the work of a guard. [`Operand::deferred`]
    /// makes its result of anything that can be a right side in `#[rewrite]`. For a value or an op with no
    /// formula, `.into()` is enough.
    ///
    /// The documentation of `opsmith::rewrite` has an example.
    ///
    /// # Errors
    ///
    /// If `left` does not have `N` operands in all.
    #[track_caller]
    pub fn new<const N: usize>(
        name: &'static str,
        left: LeftSide,
        right: impl for<'f> Fn(&Builder<'f>, Op<'f>, [Value<'f>; N]) -> Result<Operand<'f>>
        + Send
        + Sync
        + 'static,
    ) -> Result<Self> {
        let count = left.value_count();
        if count != N {
            let message =
                format!("the rule `{name}` matches {count} value(s), but its right side takes {N}");
            let place = crate::Place::from(std::panic::Location::caller());
            return Err(Error::new(ErrorKind::Declaration, message).at(place));
        }
        let pattern = Some(left.clone());
        let mut rule = Self::with_matcher(name, &[left.shape], move |attempt, op| {
            attempt.reach(
                0,
                "it is another op, or it has effects that the rule does not name",
            );
            let ways = match left.shape {
                Shape::Op(description, _) => Found::root(description, op),
                Shape::Named(name) => Found::named(name, op, None).into_iter().collect(),
                _ => Found::any(op).into_iter().collect(),
            };
            let mut search = Matching {
                attempt,
                right: &|builder, values| {
                    right(builder, op, std::array::from_fn(|each| values[each]))
                },
                matched: Vec::new(),
                values: Vec::new(),
            };
            search.try_ways(ways, &left, &[])
        });
        rule.left = pattern;
        Ok(rule)
    }
}

type RightSide<'a, 'f> = &'a dyn Fn(&Builder<'f>, &[Value<'f>]) -> Result<Operand<'f>>;

/// Tries each way in which a pattern matches, until the right side accepts one.
struct Matching<'a, 'f> {
    attempt: &'a mut Attempt<'f>,
    right: RightSide<'a, 'f>,
    matched: Vec<Found<'f>>,
    values: Vec<Value<'f>>,
}

impl<'f> Matching<'_, 'f> {
    /// For each of `ways` in which an op matches `pattern`, goes on with its operands and then `pending`.
    fn try_ways(
        &mut self,
        ways: Ways<'f>,
        pattern: &LeftSide,
        pending: &[(&LeftSide, Value<'f>)],
    ) -> Result<bool> {
        for way in ways {
            if way.operands.len() < pattern.operands.len() {
                continue;
            }
            let mut goals = Vec::from_iter(pattern.operands.iter().zip(way.operands.clone()));
            goals.extend(pending);
            self.matched.push(way);
            if self.go_on(&goals)? {
                return Ok(true);
            }
            self.matched.pop();
        }
        Ok(false)
    }

    fn go_on(&mut self, pending: &[(&LeftSide, Value<'f>)]) -> Result<bool> {
        let step = self.values.len() + 1;
        let Some((&(pattern, value), pending)) = pending.split_first() else {
            let matched = Vec::from_iter(&self.matched);
            self.attempt
                .reach(step, "its ops read one value with different signs");
            return Ok(self.attempt.agree(&matched)
                && self
                    .attempt
                    .replace(&matched, |builder| (self.right)(builder, &self.values))?);
        };
        self.attempt.reach(
            step,
            "an operand is from another op, or from one with effects",
        );
        self.values.push(value);
        let has_rewritten = match pattern.shape {
            Shape::Op(description, _) => {
                self.try_ways(Found::nested(description, value, 0), pattern, pending)?
            }
            Shape::Named(name) => {
                let way = value
                    .definition()
                    .and_then(|op| Found::named(name, op, Some(value)));
                self.try_ways(way.into_iter().collect(), pattern, pending)?
            }
            _ => self.go_on(pending)?,
        };
        self.values.pop();
        Ok(has_rewritten)
    }
}
