//! The procedural macros of opsmith. Depend on `opsmith`, which re-exports them.
//!
//! Each macro parses, checks and expands. The checks are those of `opsmith-model`, and what it
//! expands to is data and thin wrappers, so no logic is written here a second time.
#![forbid(unsafe_code)]

mod described;
mod dialect;
#[cfg(test)]
mod fuzz;
mod op;
mod pass;
mod rewrite;
mod support;
mod syntax;

use proc_macro::TokenStream;
use syntax::parse_item;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Declares a structured op by its formula, or a scalar helper for other formulas.
///
/// An op `name` becomes a function `name(operands.., required attributes..)` and the type `name`
/// that it returns, which has a method for each attribute with a default. `docs/ops.md` describes
/// the language.
#[proc_macro_attribute]
pub fn op(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let remedy =
        "`#[op]` goes on a function with a formula, or on one with no body inside a `#[dialect]`";
    finish(parse_item(item.into(), remedy).map(|item| op::expand(arguments.into(), item, None)))
}

/// Declares a dialect: the module's `#[op]`s, `#[class]`es, `#[mlir_type]`s and `#[mlir_attribute]`s.
///
/// The module gets a function `dialect()` to register it with. `docs/dialects.md` describes it.
#[proc_macro_attribute]
pub fn dialect(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(dialect::expand(arguments.into(), item.into()))
}

/// Declares rewrite rules as the arms of a `match`.
///
/// The function then takes no arguments and returns the `RuleSet`. `docs/rules.md` describes it.
#[proc_macro_attribute]
pub fn rewrite(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_item(item.into(), "`#[rewrite]` goes on a function");
    finish(function.map(|function| rewrite::expand(arguments.into(), function)))
}

/// Declares a pass over the module, or over each function.
///
/// The function then takes no arguments and returns the `Pass`. `docs/passes.md` describes it.
#[proc_macro_attribute]
pub fn pass(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_item(item.into(), "`#[pass]` goes on a function");
    finish(function.map(|function| pass::expand(arguments.into(), function)))
}
