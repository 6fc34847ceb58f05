//! A dialect's own types and attributes: structs of parameters, and enums of keywords.

use super::signature::Lifetimes;
use crate::described::{Attribute, Home, Presence, custom};
use crate::syntax::{optional, refuse, type_parts, variant};
use heck::ToSnakeCase;
use opsmith_model::format::{self, Count};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::visit_mut::VisitMut;

pub fn is_marker(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("mlir_type") || attribute.path().is_ident("mlir_attribute")
}

/// The options of a struct.
#[derive(Default)]
struct Options {
    name: Option<syn::LitStr>,
    format: Option<syn::LitStr>,
    verify: Option<syn::Expr>,
}

impl Options {
    fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            match option.path.require_ident()?.to_string().as_str() {
                "name" => options.name = Some(option.value()?.parse()?),
                "format" => options.format = Some(option.value()?.parse()?),
                "verify" => options.verify = Some(option.value()?.parse()?),
                _ => return Err(option.error(
                    "unknown option; use `name = \"..\"`, `format = \"..\"` or `verify = function`",
                )),
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}

/// A type or an attribute that has been expanded.
pub struct Parametric {
    pub ident: syn::Ident,
    /// Its name after the dialect's prefix.
    pub name: String,
    pub is_type: bool,
}

/// A field's name, its type, and whether it is a list.
type Field = (String, TokenStream, Count);

/// `of` is the item's type, and `read` makes an `Option` of it from `parameters`.
fn common(
    ident: &syn::Ident,
    of: &TokenStream,
    is_type: bool,
    (fields, read): (&[Field], &TokenStream),
    options: &Options,
    home: &Home,
) -> syn::Result<(Parametric, TokenStream)> {
    let (dialect, name) = (
        &home.name,
        options
            .name
            .as_ref()
            .map_or(ident.to_string().to_snake_case(), syn::LitStr::value),
    );
    if home.is_stock || !crate::described::is_name(&name) {
        return refuse(
            ident,
            "a type or attribute needs an ASCII name, and a dialect that is not `stock`",
        );
    }
    let attributes = Vec::from_iter(fields.iter().map(|(name, of, _)| Attribute {
        name: name.clone(),
        value: of.clone(),
        wire: of.clone(),
        presence: Presence::Required,
    }));
    let mut directives = Vec::new();
    if let Some(text) = &options.format {
        let names = Vec::from_iter(
            fields
                .iter()
                .map(|(name, _, count)| (name.as_str(), *count)),
        );
        let pieces =
            format::parse_parameters(&text.value(), &names).or_else(|error| refuse(text, error))?;
        let parts = custom::Parts {
            operands: &[],
            results: &[],
            attributes: &attributes,
        };
        directives = custom::directives(&pieces, &parts, text.span());
    }
    let slots = attributes
        .iter()
        .zip(fields)
        .map(|(attribute, (_, _, count))| {
            let (slot, count) = (attribute.slot(), variant(*count));
            quote!((#slot, __dialect::Count::#count))
        });
    let format = optional(options.format.as_ref().map(|text| quote!(#text)));
    let verify = options.verify.iter();
    let misfit = format!("these are not the parameters of `{dialect}.{name}`");
    Ok((
        Parametric {
            ident: ident.clone(),
            name: name.clone(),
            is_type,
        },
        quote! {
            fn from_parameters<'f>(parameters: &[__opsmith::ir::Attribute<'f>]) -> ::std::option::Option<#of> { #read }

            fn verify_parameters<'f>(parameters: &[__opsmith::ir::Attribute<'f>]) -> ::std::result::Result<(), ::std::string::String> {
                let value = from_parameters(parameters).ok_or(#misfit)?;
                #(::std::convert::identity::<fn(&#of) -> ::std::result::Result<(), ::std::string::String>>(#verify)(&value)?;)*
                ::std::result::Result::Ok(())
            }

            static PARAMETERS: __dialect::Parameters =
                __dialect::Parameters { fields: &[#(#slots),*], format: __dialect::Format::new(#format, &[#(#directives),*]), verify: verify_parameters };

            static PARAMETRIC: __dialect::Parametric =
                __dialect::Parametric { dialect: #dialect, name: #name, is_type: #is_type, parameters: &PARAMETERS };

            impl<'f> #of {
                const __PARAMETRIC: &'static __dialect::Parametric = &PARAMETRIC;
            }
        },
    ))
}

pub fn structure(
    item: &syn::ItemStruct,
    is_type: bool,
    options: TokenStream,
    home: &Home,
) -> syn::Result<(Parametric, TokenStream)> {
    let (ident, options) = (&item.ident, Options::parse(options)?);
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
    let fields = Vec::from_iter(item.fields.iter().zip(&members).map(|(field, member)| {
        let mut of = field.ty.clone();
        Lifetimes(&crate::support::path()).visit_type_mut(&mut of);
        let is_list = type_parts(&of).is_some_and(|(head, _)| head == "Vec");
        let name = member.to_token_stream().to_string().replace("r#", "");
        (
            name,
            of.into_token_stream(),
            if is_list { Count::Variadic } else { Count::One },
        )
    }));
    let (parametric, common) = common(ident, &of, is_type, (&fields, &read), &options, home)?;
    let as_type = is_type.then(|| quote!(impl<'f> __dialect::DialectType<'f> for #of { const PARAMETRIC: &'static __dialect::Parametric = &PARAMETRIC; }));
    Ok((
        parametric,
        quote! {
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
        },
    ))
}

pub fn enumeration(item: &syn::ItemEnum, home: &Home) -> syn::Result<(Parametric, TokenStream)> {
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
    let options = Options {
        format: Some(syn::parse_quote!("`<` $case `>`")),
        ..Options::default()
    };
    let fields = [("case".into(), quote!(__Keyword), Count::One)];
    let (parametric, common) = common(
        ident,
        &quote!(#ident),
        false,
        (&fields, &read),
        &options,
        home,
    )?;
    Ok((
        parametric,
        quote! {
            #common

            /// The one parameter, which is a string and is written bare.
            struct __Keyword(::std::string::String);

            impl<'f> __dialect::Property<'f> for __Keyword {
                const KEYWORDS: &'static [&'static str] = &[#(#keywords),*];

                fn read(attribute: __opsmith::ir::Attribute<'f>) -> ::std::option::Option<Self> {
                    __dialect::Property::read(attribute).map(Self)
                }

                fn write(self, builder: &__opsmith::Builder<'f>) -> __opsmith::Result<__opsmith::ir::Attribute<'f>> {
                    __dialect::Property::write(self.0, builder)
                }

                fn short_text(&self) -> ::std::option::Option<::std::string::String> {
                    ::std::option::Option::Some(self.0.clone())
                }
            }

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
        },
    ))
}
