//! One rule, whether the macro wrote it or a program put it together.

use super::{Attempt, LeftSide, Premises, Shape};
use crate::ir::Op;
use crate::{Place, Result};
use std::fmt;
use std::panic::Location;

type Matcher = dyn for<'f> Fn(&mut Attempt<'f>, Op<'f>) -> Result<bool> + Send + Sync;

/// A pattern, and what takes the place of an op that matches it.
pub struct Rule {
    /// The name of the set that it was made for.
    pub set: &'static str,
    /// Its pattern as written in `#[rewrite]`, or else the name that it was given.
    pub pattern: &'static str,
    /// Its file, line and column.
    pub place: (&'static str, u32, u32),
    pub(super) benefit: u32,
    pub(super) shapes: Vec<Shape>,
    pub(super) left: Option<LeftSide>,
    premises: Premises,
    pub(super) may_use_any_value: bool,
    pub(super) run: Box<Matcher>,
}

impl Rule {
    /// A rule that does its own matching. This is what `#[rewrite]` makes of each arm.
    ///
    /// `run` is asked about each op that has one of `shapes`. It matches with [`Found`](super::Found),
    /// rewrites with [`Attempt::replace`], and returns whether it did.
    #[track_caller]
    pub fn with_matcher(
        name: &'static str,
        shapes: &[Shape],
        run: impl for<'f> Fn(&mut Attempt<'f>, Op<'f>) -> Result<bool> + Send + Sync + 'static,
    ) -> Self {
        let site = Location::caller();
        Self {
            set: "",
            pattern: name,
            place: (site.file(), site.line(), site.column()),
            benefit: 1,
            shapes: shapes.to_vec(),
            left: None,
            premises: Premises::default(),
            may_use_any_value: true,
            run: Box::new(run),
        }
    }

    /// Rules of a greater benefit are tried first, also in sets that are joined. The default is 1.
    #[must_use]
    pub fn benefit(self, benefit: u32) -> Self {
        Self { benefit, ..self }
    }

    /// Says where it is written, if that is not where it is made.
    #[must_use]
    pub fn at(mut self, file: &'static str, line: u32, column: u32) -> Self {
        self.place = (file, line, column);
        self
    }

    /// Promises that its right side uses no values but those that it has matched or built. Those are all
    /// in scope, so the module need not be verified after it has fired.
    #[must_use]
    pub fn using_only_matched_values(mut self) -> Self {
        self.may_use_any_value = false;
        self
    }

    /// Whether its pattern is for ops such as `op`, whatever their operands.
    pub(super) fn may_have_root(&self, op: Op) -> bool {
        fn fits(shape: &Shape, op: Op) -> bool {
            match shape {
                Shape::Op(root, _) => {
                    root.name == op.name() || root.has_member.is_some_and(|has| has(op))
                }
                Shape::Named(name) => *name == op.name(),
                Shape::Bind(_, inner) => fits(inner, op),
                _ => true,
            }
        }
        self.shapes.iter().any(|shape| fits(shape, op))
    }

    /// Says that it holds only for real numbers, as `#[assume(real)]` does. A proof then reports it so.
    #[must_use]
    pub fn assuming_real_numbers(mut self) -> Self {
        self.premises.is_real = true;
        self
    }

    /// Gives what a proof needs to know of its text.
    #[doc(hidden)]
    #[must_use]
    pub fn with_premises(self, premises: Premises) -> Self {
        Self { premises, ..self }
    }

    /// The alternatives of its pattern, if the macro wrote it.
    #[doc(hidden)]
    pub fn alternatives(&self) -> &[Shape] {
        &self.shapes
    }

    /// Its pattern, if a program put it together.
    #[doc(hidden)]
    pub fn left_side(&self) -> Option<&LeftSide> {
        self.left.as_ref()
    }

    /// What a proof may take for granted.
    #[doc(hidden)]
    pub fn proof_premises(&self) -> Premises {
        self.premises
    }

    /// Where it is written.
    pub fn place(&self) -> Place {
        let (file, line, column) = self.place;
        let file = file.to_owned();
        Place { file, line, column }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (pattern, set) = (self.pattern, self.set);
        write!(formatter, "`{pattern}` of `{set}` ({})", self.place())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
