//! What a proof needs to know of a rule beside its pattern. The driver reads none of it.

use opsmith_model::{Constant, Function};

/// What `#[rewrite]` has read in one arm.
#[derive(Clone, Copy, Debug, Default)]
pub struct Premises {
    /// Whether it holds only for real numbers.
    pub is_real: bool,
    /// What it assumes of the values that it matches.
    pub assumptions: &'static [Assumption],
    /// The numbers in its text, around which it may change its mind.
    pub numbers: &'static [Constant],
    /// The names that it does more with than pass them on, or `None` if that may be any.
    pub inspected: Option<&'static [&'static str]>,
}

/// One condition of an `#[assume(..)]`. It holds for each element.
#[derive(Debug)]
pub struct Assumption {
    /// As it is written.
    pub text: &'static str,
    /// A comparison of two sides, or a test such as `is_finite` of one.
    pub test: Function,
    /// Whether the test is to fail.
    pub is_negated: bool,
    /// What is tested.
    pub sides: &'static [Side],
}

/// One side of an [`Assumption`].
#[derive(Debug)]
pub enum Side {
    /// A value that the pattern binds.
    Name(&'static str),
    /// A number.
    Number(Constant),
}
