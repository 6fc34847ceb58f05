//! A plain Rust function in a formula should give an error that says to mark it `#[op]`.
//!
//! An op is a type, and a plain function is not. So the formula names its callee by an alias, which a
//! `use` makes. If that finds no type, an outer alias of the same name shows through.
//!
//! rustc refuses a `use` of a name that a macro made, if the name hides another. So only calls
//! on scalars, which a plain function could be, go through an alias.

use super::Op;
use opsmith_model::interface::Assumption;
use opsmith_model::{Definition, Origin, Planning};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::ext::IdentExt;

/// The aliases of an op's callees.
#[derive(Default)]
pub struct Aliases {
    fallbacks: TokenStream,
    imports: TokenStream,
}

impl Aliases {
    /// Makes `op` name each callee that is given only scalars by an alias.
    pub fn replace_callees(op: &mut Op, definition: &Definition) -> Self {
        let (mut aliases, mut anchored) = (Self::default(), BTreeSet::new());
        let mut callees = Vec::from_iter(&mut op.source.callees);
        callees.sort_by_key(|(origin, _)| **origin);
        for (&origin, path) in callees {
            if !is_on_scalars(definition, Origin(origin)) {
                continue;
            }
            let name = &path.segments[path.segments.len() - 1].ident;
            let alias = format_ident!("__Callee{origin}", span = name.span());
            let message =
                format!("`{name}` is not an op; if it is a function of yours, mark it `#[op]`");
            // A function of the same name gives the `use` something to find, even for a misspelt name.
            let anchor = path
                .get_ident()
                .filter(|name| anchored.insert(name.unraw()));
            let anchor = anchor.map(|name| quote!(#[allow(non_snake_case)] fn #name() {}));
            let is_op = quote!(<#alias as __opsmith::Callee>::IS_OP);
            let check = quote_spanned!(name.span()=> ::std::assert!(#is_op, #message));
            aliases
                .fallbacks
                .extend(quote!(type #alias = __opsmith::NoOp;));
            aliases
                .imports
                .extend(quote!(#anchor use #path as #alias; const _: () = #check;));
            *path = alias.into();
        }
        aliases
    }

    /// Puts `items` where the aliases are in scope.
    pub fn around(&self, items: TokenStream) -> TokenStream {
        let Self { fallbacks, imports } = self;
        if imports.is_empty() {
            return items;
        }
        quote!(#fallbacks const _: () = { #imports #items };)
    }
}

fn is_on_scalars(definition: &Definition, call: Origin) -> bool {
    definition
        .assumptions()
        .iter()
        .all(|(own, _, assumption)| match assumption {
            Assumption::Rank(_, of) | Assumption::OutputRank(_, of) if own.0 == call.0 => {
                of.rank == 0 && !of.batched
            }
            _ => true,
        })
}
