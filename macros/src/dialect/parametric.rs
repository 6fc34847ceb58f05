//! A dialect's own types and attributes: structs of parameters, and enums of keywords.

use super::signature::Lifetimes;
use crate::described::Home;
use crate::syntax::refuse;
use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;

pub fn is_marker(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("mlir_type") || attribute.path().is_ident("mlir_attribute")
}

/// `of` is the item's type, and `read` makes an `Option` of it from `parameters`.
fn common(
    ident: &syn::Ident,
    of: &TokenStream,
    [is_type, is_enum]: [bool; 2],
    read: &TokenStream,
    home: &Home,
) -> syn::Result<TokenStream> {
    let (dialect, name) = (&home.name, ident.to_string().to_snake_case());
    if home.is_stock || !crate::described::is_name(&name) {
        return refuse(
            ident,
            "a type or attribute needs an ASCII name, and a dialect that is not `stock`",
        );
    }
    Ok(quote! {
        fn from_parameters<'f>(parameters: &[__opsmith::ir::Attribute<'f>]) -> ::std::option::Option<#of> { #read }

        static PARAMETRIC: __dialect::Parametric =
            __dialect::Parametric { dialect: #dialect, name: #name, is_type: #is_type, is_enum: #is_enum, admits: |parameters| from_parameters(parameters).is_some() };

        impl<'f> #of {
            const __PARAMETRIC: &'static __dialect::Parametric = &PARAMETRIC;
        }
    })
}

pub fn structure(item: &syn::ItemStruct, is_type: bool, home: &Home) -> syn::Result<TokenStream> {
    let ident = &item.ident;
    if item.generics.params.len() > 1
        || item.generics.lifetimes().count() != item.generics.params.len()
    {
        return refuse(
            &item.generics,
            "it can have one lifetime, for the types and attributes that it holds, and no other parameters",
        );
    }
    let mut generics = item.generics.clone();
    Lifetimes(&TokenStream::new()).visit_generics_mut(&mut generics);
    let (of, members): (_, Vec<_>) = (quote!(#ident #generics), item.fields.members().collect());
    let names: Vec<_> = (0..members.len())
        .map(|position| format_ident!("parameter{position}"))
        .collect();
    let read = quote! {
        let [#(#names),*] = *parameters else { return ::std::option::Option::None };
        ::std::option::Option::Some(#ident { #(#members: __dialect::Property::read(#names)?),* })
    };
    let common = common(ident, &of, [is_type, false], &read, home)?;
    let as_type = is_type.then(|| quote!(impl<'f> __dialect::DialectType<'f> for #of { const PARAMETRIC: &'static __dialect::Parametric = &PARAMETRIC; }));
    Ok(quote! {
        #common
        #as_type

        impl<'f> __dialect::Property<'f> for #of {
            fn read(attribute: __opsmith::ir::Attribute<'f>) -> ::std::option::Option<Self> {
                from_parameters(&PARAMETRIC.parameters(attribute)?)
            }

            fn write(self, builder: &__opsmith::Builder<'f>) -> __opsmith::Result<__opsmith::ir::Attribute<'f>> {
                self::dialect().attribute(builder, &PARAMETRIC, &[#(__dialect::Property::write(self.#members, builder)?),*])
            }
        }
    })
}

pub fn enumeration(item: &syn::ItemEnum, home: &Home) -> syn::Result<TokenStream> {
    let ident = &item.ident;
    if let Some(variant) = item
        .variants
        .iter()
        .find(|variant| !variant.fields.is_empty() || !variant.ident.to_string().is_ascii())
    {
        return refuse(
            variant,
            "each variant is an ASCII keyword with no fields; for parameters, use a struct",
        );
    }
    let (variants, keywords): (Vec<_>, Vec<_>) = item
        .variants
        .iter()
        .map(|variant| (&variant.ident, variant.ident.to_string().to_snake_case()))
        .unzip();
    let read = quote! {
        let [only] = *parameters else { return ::std::option::Option::None };
        match &*only.as_text()? { #(#keywords => ::std::option::Option::Some(#ident::#variants),)* _ => ::std::option::Option::None }
    };
    let common = common(ident, &quote!(#ident), [false, true], &read, home)?;
    Ok(quote! {
        #common

        impl<'f> __dialect::Property<'f> for #ident {
            const KEYWORDS: &'static [&'static str] = &[#(#keywords),*];

            // Custom syntax has the keyword alone, which arrives as a string.
            fn read(attribute: __opsmith::ir::Attribute<'f>) -> ::std::option::Option<Self> {
                from_parameters(&PARAMETRIC.parameters(attribute).unwrap_or_else(|| ::std::vec![attribute]))
            }

            fn write(self, builder: &__opsmith::Builder<'f>) -> __opsmith::Result<__opsmith::ir::Attribute<'f>> {
                self::dialect().attribute(builder, &PARAMETRIC, &[builder.string_attribute(&__dialect::Property::short_text(&self).unwrap_or_default())])
            }

            fn short_text(&self) -> ::std::option::Option<::std::string::String> {
                ::std::option::Option::Some(::std::convert::From::from(match *self { #(Self::#variants => #keywords,)* }))
            }
        }
    })
}
