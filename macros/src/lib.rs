//! The procedural macros of opsmith. Depend on `opsmith`, which re-exports them.
//!
//! Each macro parses, checks and expands. The checks are those of `opsmith-model`, and what it
//! expands to is data and thin wrappers, so no logic is written here a second time.
#![forbid(unsafe_code)]

mod described;
mod dialect;
#[cfg(test)]
mod fuzz;
mod ignored;
mod op;
mod pass;
mod rewrite;
mod support;
mod syntax;

use proc_macro::TokenStream;

/// Declares a structured op by its formula, or a scalar helper for other formulas.
///
/// An op `name` becomes a function `name(operands.., required attributes..)` and the type `name`
/// that it returns, which has a method for each attribute with a default. `name::run` and
/// `name::run_into` call the op on arrays. `docs/ops.md` describes the language, and
/// `docs/recurrences.md` its scatters, recurrences and sorts.
#[proc_macro_attribute]
pub fn op(arguments: TokenStream, item: TokenStream) -> TokenStream {
    op::expand(arguments.into(), item.into()).into()
}

/// Declares a dialect: the module's `#[op]`s, `#[class]`es, `#[mlir_type]`s and `#[mlir_attribute]`s.
///
/// The module gets a function `dialect()` to register it with. `docs/dialects.md` describes it.
#[proc_macro_attribute]
pub fn dialect(arguments: TokenStream, item: TokenStream) -> TokenStream {
    dialect::expand(arguments.into(), item.into()).into()
}

/// Declares rewrite rules as the arms of a `match`.
///
/// The function then takes no arguments and returns the `RuleSet`. `docs/rules.md` describes it.
#[proc_macro_attribute]
pub fn rewrite(arguments: TokenStream, item: TokenStream) -> TokenStream {
    rewrite::expand(arguments.into(), item.into()).into()
}

/// Declares a pass over the module, or over each function.
///
/// The function then takes no arguments and returns the `Pass`. `docs/passes.md` describes it.
#[proc_macro_attribute]
pub fn pass(arguments: TokenStream, item: TokenStream) -> TokenStream {
    pass::expand(arguments.into(), item.into()).into()
}
