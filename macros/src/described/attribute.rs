//! An attribute of an op.

use crate::syntax::optional;
use proc_macro2::TokenStream;
use quote::quote;

pub struct Attribute {
    pub name: String,
    /// The type that users see, and the `Property` that it converts to and from.
    pub value: TokenStream,
    pub wire: TokenStream,
    pub presence: Presence,
}

pub enum Presence {
    Required,
    Optional,
    /// A unit attribute, which users see as a `bool`.
    Flag,
    /// It has a default, with code that makes it from `builder` unless MLIR knows it.
    Default(Option<TokenStream>),
}

impl Attribute {
    pub fn slot(&self) -> TokenStream {
        let Self {
            name,
            value,
            wire,
            presence,
        } = self;
        let written = value
            .to_string()
            .replace(' ', "")
            .replace(';', "; ")
            .replace("<'f>", "");
        let type_name: String = written
            .split_inclusive(['<', '['])
            .filter_map(|path| path.rsplit("::").next())
            .collect();
        let required = matches!(presence, Presence::Required | Presence::Default(Some(_)));
        let default = optional(if let Presence::Default(Some(code)) = presence {
            Some(
                quote!({ fn default<'f>(builder: &__opsmith::Builder<'f>) -> __opsmith::Result<__opsmith::ir::Attribute<'f>> { #code } default }),
            )
        } else {
            None
        });
        // A closure cannot name the lifetime that the type may have.
        quote!({
            fn normalize<'f>(builder: &__opsmith::Builder<'f>, found: __opsmith::ir::Attribute<'f>) -> ::std::option::Option<__opsmith::ir::Attribute<'f>> {
                __dialect::Property::write(<#wire as __dialect::Property>::read(found)?, builder).ok()
            }
            fn short_text<'f>(found: __opsmith::ir::Attribute<'f>) -> ::std::option::Option<::std::string::String> {
                __dialect::Property::short_text(&<#wire as __dialect::Property>::read(found)?)
            }
            const fn element<'f>() -> ::std::option::Option<__opsmith::model::Element> {
                <#wire as __dialect::Property<'f>>::ELEMENT
            }
            const fn keywords<'f>() -> &'static [&'static str] {
                <#wire as __dialect::Property<'f>>::KEYWORDS
            }
            __dialect::AttributeSlot { name: #name, type_name: #type_name, required: #required, default: #default, normalize, short_text, element: element(), keywords: keywords() }
        })
    }

    /// Its type in a pattern, and the code that reads it from `found`.
    pub fn field(&self) -> (TokenStream, TokenStream) {
        let Self {
            name,
            value,
            wire,
            presence,
        } = self;
        let read = quote!(found.attribute::<#wire>(#name)?);
        match presence {
            Presence::Flag => (quote!(bool), quote!(#read.is_some())),
            Presence::Optional => (
                quote!(::std::option::Option<#value>),
                quote!(#read.map(::std::convert::Into::into)),
            ),
            _ => (value.clone(), quote!(::std::convert::Into::into(#read?))),
        }
    }
}
