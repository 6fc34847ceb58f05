//! Each constructor has a type of its own, but Rust wants one type for all branches of an `if` or a
//! `match`. So `#[rewrite]` puts each branch of a right side into a [`Branch`].

use crate::ir::{Builder, TypeRef};
use crate::{IntoValues, Result, Values};

/// The value of one of two branches.
pub enum Branch<First, Second> {
    /// The first was taken.
    First(First),
    /// The second was taken.
    Second(Second),
}

impl<T> Branch<T, T> {
    /// rustc prefers this to [`Unlike::merged`] wherever the two types can be equal. So a branch such as
    /// `x.into()` still learns its type from the other.
    pub fn merged(self) -> T {
        match self {
            Self::First(value) | Self::Second(value) => value,
        }
    }
}

/// Branches whose types differ.
pub trait Unlike: Sized {
    /// They stay apart.
    #[must_use]
    fn merged(self) -> Self {
        self
    }
}

impl<First, Second> Unlike for Branch<First, Second> {}

impl<'f, First: IntoValues<'f>, Second: IntoValues<'f>> IntoValues<'f> for Branch<First, Second> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        match self {
            Self::First(taken) => taken.into_values(builder, expected),
            Self::Second(taken) => taken.into_values(builder, expected),
        }
    }
}
