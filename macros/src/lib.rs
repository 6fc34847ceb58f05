//! The procedural macros of opsmith. Depend on `opsmith`, which re-exports them.
//!
//! Each macro parses, checks and expands. The checks are those of `opsmith-model`, and what it
//! expands to is data and thin wrappers, so no logic is written here a second time.
#![forbid(unsafe_code)]

mod op;
mod support;

use proc_macro::TokenStream;

/// Declares a structured op by its formula, or a scalar helper for other formulas.
///
/// An op `name` becomes a function `name(operands.., required attributes..)` and the type `name`
/// that it returns, which has a method for each attribute with a default. `docs/ops.md` describes
/// the language.
#[proc_macro_attribute]
pub fn op(arguments: TokenStream, item: TokenStream) -> TokenStream {
    op::expand(arguments.into(), item.into()).into()
}
