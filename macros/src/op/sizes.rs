//! Finds out which sizes of an op are Rust constants. Only rustc knows what is in scope.

use super::Op;
use opsmith_model::declaration::{Expression, Syntax};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeMap;
use syn::spanned::Spanned;

/// Code for the `fixed_sizes` of its declaration.
pub fn fixed_sizes(op: &Op) -> TokenStream {
    let declaration = &op.declaration;
    let shapes = declaration
        .operands
        .iter()
        .flat_map(|operand| &operand.shape);
    let (mut pending, mut names) = (shapes.collect::<Vec<&Expression>>(), BTreeMap::new());
    while let Some(size) = pending.pop() {
        match &*size.syntax {
            Syntax::Apply(_, _, parts) => pending.extend(parts),
            // A name in lower case may be a local variable, which `use` refuses.
            Syntax::Name(name) if !name.starts_with(char::is_lowercase) => {
                let span = op.source.tokens(size.origin).map(Spanned::span);
                names.insert(name, span.unwrap_or_else(Span::call_site));
            }
            _ => {}
        }
    }
    let count = names.len();
    let probes = names.into_iter().map(|(name, span)| {
        let value = probe(name, span);
        quote!((#name, #value))
    });
    quote!(__model::in_scope::fixed_sizes::<#count>([#(#probes),*]))
}

/// An `Option<i128>` with the value of the integer `name`, if there is one in scope.
///
/// The `use` always finds the enum, and takes a value of that name along. With no such value, the
/// outer `__SIZE` shows through.
fn probe(name: &str, span: Span) -> TokenStream {
    let Ok(mut name) = syn::parse_str::<syn::Ident>(name) else {
        return quote!(::std::option::Option::None);
    };
    name.set_span(span);
    let import = quote_spanned!(span=> #name as __SIZE);
    quote!({
        #![allow(dead_code, non_camel_case_types, unused_imports, clippy::all, clippy::pedantic)]
        use __model::in_scope::NoSize as _;
        enum #name {}
        const __SIZE: () = ();
        {
            use #import;
            __model::in_scope::InScope(&__SIZE).size()
        }
    })
}
