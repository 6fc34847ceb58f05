//! Expands an op that has no formula to its type and constructor, which wrap a `Draft`.

use crate::described::{Attribute, Described, Presence, conversions, field_name, scope};
use opsmith_model::format::Count;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

const METHODS: [&str; 5] = ["result", "body", "take_body", "successor", "emit"];

pub fn expand(
    op: &Described,
    visibility: &syn::Visibility,
    attributes: &[syn::Attribute],
    support: &TokenStream,
) -> TokenStream {
    let ident = &op.ident;
    let (description, pattern) = (
        op.description(),
        op.pattern(&op.operands, op.other_fields()),
    );
    let (mut function, mut members) = (quote!(), quote!());
    // A class only matches.
    if !op.has_hook("has_member") {
        function = constructor(op, visibility, attributes, support);
        members = methods(op, support);
    }
    let scope = scope(support, quote!(#description #pattern #members));
    quote! {
        #(#attributes)*
        #[allow(non_camel_case_types, dead_code)]
        #[must_use = "an op does nothing until it is emitted"]
        #visibility struct #ident<'f> {
            draft: #support::dialect::Draft<'f>,
        }
        #function
        #scope
    }
}

/// The parameter that takes an attribute, and the call of `Draft` that sets it.
fn setting(attribute: &Attribute, support: &TokenStream) -> (TokenStream, TokenStream) {
    let (
        Attribute {
            name,
            value,
            wire,
            presence,
        },
        parameter,
    ) = (attribute, field_name(&attribute.name));
    let (of, set) = match (
        presence,
        value.to_string().replace(' ', "").rsplit("::").next(),
    ) {
        (Presence::Flag, _) => {
            return (
                quote!(#parameter: bool),
                quote!(.attribute(#name, #parameter.then_some(#wire(true)))),
            );
        }
        (_, Some("Attribute<'f>")) => (
            quote!(impl ::std::convert::Into<#support::dialect::AttributeSource<'f>>),
            quote!(#parameter.into()),
        ),
        (_, Some(text)) if text == "String" || text.starts_with("Vec<") => (
            quote!(impl ::std::convert::Into<#value>),
            quote!(<#wire as ::std::convert::From<#value>>::from(#parameter.into())),
        ),
        _ => (
            value.clone(),
            quote!(<#wire as ::std::convert::From<#value>>::from(#parameter)),
        ),
    };
    (
        quote!(#parameter: #of),
        quote!(.attribute(#name, ::std::option::Option::Some(#set))),
    )
}

fn constructor(
    op: &Described,
    visibility: &syn::Visibility,
    attributes: &[syn::Attribute],
    support: &TokenStream,
) -> TokenStream {
    let ident = &op.ident;
    let operands = op.operands.iter().enumerate().filter_map(|(group, port)| {
        match (port.count, field_name(&port.name)) {
            (Count::One, name) => Some((
                quote!(#name: impl ::std::convert::Into<#support::Operand<'f>>),
                quote!(.operands(#group, (#name,))),
            )),
            (Count::Variadic, name) => Some((
                quote!(#name: impl #support::Operands<'f>),
                quote!(.operands(#group, #name)),
            )),
            (Count::Optional, _) => None,
        }
    });
    let required = op
        .attributes
        .iter()
        .filter(|attribute| matches!(attribute.presence, Presence::Required))
        .map(|attribute| setting(attribute, support));
    let (parameters, settings): (Vec<_>, Vec<_>) = operands.chain(required).unzip();
    quote! {
        #(#attributes)*
        #[allow(dead_code, unused_imports, clippy::all, clippy::pedantic)]
        #[track_caller]
        #visibility fn #ident<'f>(#(#parameters),*) -> #ident<'f> {
            use #support::dialect as __dialect;
            #ident { draft: __dialect::Draft::new(<#ident as #support::rewrite::Pattern>::DESCRIPTION) #(#settings)* }
        }
    }
}

fn methods(op: &Described, support: &TokenStream) -> TokenStream {
    let ident = &op.ident;
    let operands = op
        .operands
        .iter()
        .enumerate()
        .filter(|(_, port)| port.count == Count::Optional)
        .map(|(group, port)| {
            (
                &port.name,
                (
                    quote!(operand: impl ::std::convert::Into<__opsmith::Operand<'f>>),
                    quote!(.operands(#group, (operand,))),
                ),
            )
        });
    let attributes = op
        .attributes
        .iter()
        .filter(|attribute| !matches!(attribute.presence, Presence::Required))
        .map(|attribute| (&attribute.name, setting(attribute, support)));
    let setters = operands.chain(attributes).map(|(name, (parameter, setting))| {
        let (method, doc) = (if METHODS.contains(&name.as_str()) { format_ident!("{name}_") } else { field_name(name) }, format!("Sets `{name}`."));
        quote!(#[doc = #doc] #[inline] pub fn #method(self, #parameter) -> Self { Self { draft: self.draft #setting } })
    });
    let result = (!op.results.is_empty()).then(|| quote! {
        /// Gives the type of the next result.
        pub fn result(self, of: impl __dialect::IntoType<'f>) -> Self { Self { draft: self.draft.result(of) } }
    });
    let body = (!op.regions.is_empty()).then(|| quote! {
        /// Fills the next region with a block that takes `arguments`. `build` must end the block.
        pub fn body(self, arguments: &[__opsmith::ir::TypeRef<'f>], build: impl ::std::ops::FnOnce(&__opsmith::Builder<'f>, &[__opsmith::Value<'f>]) -> __opsmith::Result<()> + 'f) -> Self {
            Self { draft: self.draft.body(arguments, build) }
        }

        /// In a rule, fills the next region with the blocks of `region`.
        #[inline] pub fn take_body(self, region: __opsmith::Region<'f>) -> Self { Self { draft: self.draft.take_body(region) } }
    });
    let successor = (op.traits.contains(&"TERMINATOR") && !op.is_registered || !op.successors.is_empty()).then(|| quote! {
        /// Adds a block to branch to.
        #[inline] pub fn successor(self, block: __opsmith::ir::Block<'f>) -> Self { Self { draft: self.draft.successor(block) } }
    });
    let count = op.results.len();
    let output = match &op.results[..] {
        [] => quote!(()),
        [only] => only.group(),
        all if all.iter().all(|port| port.count == Count::One) => {
            quote!([__opsmith::Value<'f>; #count])
        }
        _ => quote!(::std::vec::Vec<__opsmith::Value<'f>>),
    };
    let conversions = conversions(
        ident,
        quote!(draft),
        count == 1 || op.results.iter().any(|port| port.count != Count::One),
    );
    quote! {
        impl<'f> #ident<'f> { #(#setters)* #result #body #successor }

        impl<'f> __opsmith::Emit<'f> for #ident<'f> {
            type Output = #output;

            #[inline] fn emit(self, builder: &__opsmith::Builder<'f>) -> __opsmith::Result<#output> { self.draft.emit(builder) }
        }

        #conversions
    }
}
