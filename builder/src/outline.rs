//! Moves a group of ops into a private function, as a rule's right side of `outline` asks.
//! The transforms build the rest of outlining on the public parts.
//!
//! Every check comes before the first change, so a refusal leaves the IR as it was. The work is in
//! proportion to what is outlined, and not to the block or the module around it.

mod fingerprint;
pub mod function;
mod group;
mod rule;
mod symbols;

pub use group::OpGroup;
pub(crate) use rule::Request;
pub use rule::outline;
pub use symbols::Symbols;

use crate::ir::Op;
use crate::{Error, ErrorKind};

/// How to outline. A string stands for `Outlining::new` of it.
#[derive(Clone, Debug)]
pub struct Outlining {
    prefix: String,
    passes_constants: bool,
    merges: bool,
}

impl Outlining {
    /// Names the functions `prefix_0`, `prefix_1` and so on, skipping the names that are taken.
    pub fn new(prefix: &str) -> Self {
        Self {
            prefix: prefix.to_owned(),
            passes_constants: false,
            merges: false,
        }
    }

    /// Says whether constants become arguments. By default they are copied into the function.
    #[must_use]
    pub fn pass_constants(mut self, wanted: bool) -> Self {
        self.passes_constants = wanted;
        self
    }

    /// Says whether new functions that differ only in their locations become one.
    #[must_use]
    pub fn merge_identical(mut self, wanted: bool) -> Self {
        self.merges = wanted;
        self
    }
}

impl<T: AsRef<str>> From<T> for Outlining {
    fn from(prefix: T) -> Self {
        Self::new(prefix.as_ref())
    }
}

/// Whether its name implies its body, which is then neither printed nor free to change.
pub fn has_implicit_body(op: Op) -> bool {
    op.name()
        .strip_prefix("linalg.")
        .is_some_and(|name| !matches!(name, "generic" | "map" | "reduce"))
}

/// The error that says why `op` stays where it is.
pub fn refusal(op: Op, reason: impl std::fmt::Display) -> Error {
    op.error(ErrorKind::Ir, format_args!("cannot be outlined: {reason}"))
}
