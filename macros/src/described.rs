//! What every op expands to, however it was declared: its `Description` and its `Pattern`.
//!
//! Generated code names the support crate `__opsmith`, and its module `dialect` `__dialect`.

use crate::op::data::optional;
use opsmith_model::format::{self, Count, Named, Part};
use opsmith_model::{Element, Error};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};

/// The dialect that an item is declared in.
#[derive(Clone)]
pub struct Home {
    pub name: String,
    /// Whether MLIR has the dialect already, so that only constructors and patterns are needed.
    pub is_stock: bool,
}

pub struct Described {
    pub ident: syn::Ident,
    pub name: String,
    pub doc: String,
    pub is_registered: bool,
    pub operands: Vec<Port>,
    pub results: Vec<Port>,
    pub regions: Vec<Port>,
    pub attributes: Vec<Attribute>,
    /// Names of the constants of `Traits`.
    pub traits: Vec<&'static str>,
    pub classes: Vec<syn::Path>,
    pub format: Option<String>,
    /// Code for the optional fields of `Description` that are set.
    pub hooks: Vec<(&'static str, TokenStream)>,
}

#[derive(Clone)]
pub struct Port {
    pub name: String,
    pub count: Count,
    pub constraints: Vec<TokenStream>,
    pub implied: Implied,
}

/// As `opsmith::dialect::Implied`.
#[derive(Clone, Copy, PartialEq)]
pub enum Implied {
    No,
    SameAs(usize),
    BoolLike(usize),
    ElementOf(usize),
    Tensors(usize),
    Each(usize),
    Fixed(Element),
}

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

impl Port {
    pub fn new(name: impl Into<String>, count: Count) -> Self {
        Self {
            name: name.into(),
            count,
            constraints: Vec::new(),
            implied: Implied::No,
        }
    }

    /// The Rust type of its values.
    pub fn group(&self) -> TokenStream {
        match self.count {
            Count::One => quote!(__opsmith::Value<'f>),
            Count::Optional => quote!(::std::option::Option<__opsmith::Value<'f>>),
            Count::Variadic => quote!(::std::vec::Vec<__opsmith::Value<'f>>),
        }
    }

    fn code(&self) -> TokenStream {
        let Self {
            name, constraints, ..
        } = self;
        let count = format_ident!("{}", format!("{:?}", self.count));
        let implied = match self.implied {
            Implied::No => quote!(No),
            Implied::SameAs(group) => quote!(SameAs(#group)),
            Implied::BoolLike(group) => quote!(BoolLike(#group)),
            Implied::ElementOf(group) => quote!(ElementOf(#group)),
            Implied::Tensors(group) => quote!(Tensors(#group)),
            Implied::Each(group) => quote!(Each(#group)),
            Implied::Fixed(element) => {
                let element = format_ident!("{}", format!("{element:?}"));
                quote!(Fixed(__opsmith::model::Element::#element))
            }
        };
        quote!(__dialect::Port { name: #name, count: __dialect::Count::#count, constraints: &[#(#constraints),*], implied: __dialect::Implied::#implied })
    }
}

impl Attribute {
    fn slot(&self) -> TokenStream {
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

/// The Rust identifier for a name of the IR.
pub fn identifier(name: &str, span: Span) -> syn::Ident {
    let name = name.replace(['.', '-'], "_");
    match name.as_str() {
        "self" | "Self" | "super" | "crate" | "_" => syn::Ident::new(&format!("{name}_"), span),
        _ if name.starts_with(|first: char| first.is_ascii_digit()) => {
            syn::Ident::new(&format!("_{name}"), span)
        }
        _ if name != "gen" && syn::parse_str::<syn::Ident>(&name).is_ok() => {
            syn::Ident::new(&name, span)
        }
        _ => syn::Ident::new_raw(&name, span),
    }
}

/// The name of a field, a parameter or a method for a part of an op.
pub fn field_name(name: &str) -> syn::Ident {
    let snake = if name.contains(char::is_uppercase) {
        heck::ToSnakeCase::to_snake_case(name)
    } else {
        name.to_owned()
    };
    identifier(&snake, Span::call_site())
}

/// The text of the doc comments among `attributes`.
pub fn documentation(attributes: &[syn::Attribute]) -> String {
    let line = |attribute: &syn::Attribute| match &attribute.meta {
        syn::Meta::NameValue(syn::MetaNameValue {
            path,
            value:
                syn::Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Str(text),
                    ..
                }),
            ..
        }) if path.is_ident("doc") => Some(text.value().trim().to_owned()),
        _ => None,
    };
    attributes
        .iter()
        .filter_map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

impl Described {
    pub fn new(ident: &syn::Ident, home: Option<&Home>, attributes: &[syn::Attribute]) -> Self {
        let own = syn::ext::IdentExt::unraw(ident).to_string();
        let (operands, results, regions, slots, traits, classes, hooks) = Default::default();
        Self {
            ident: ident.clone(),
            name: home.map_or(own.clone(), |home| format!("{}.{own}", home.name)),
            doc: documentation(attributes),
            is_registered: home.is_some_and(|home| !home.is_stock),
            operands,
            results,
            regions,
            attributes: slots,
            traits,
            classes,
            format: None,
            hooks,
        }
    }

    pub fn has_hook(&self, name: &str) -> bool {
        self.hooks.iter().any(|(hook, _)| *hook == name)
    }

    /// Checks the format against the op's parts.
    pub fn check_format(&self) -> Result<(), Error> {
        let (is_uniform, infers) = (
            // One type must be written for the others to follow.
            self.traits.contains(&"SAME_TYPE")
                && self
                    .format
                    .as_ref()
                    .is_some_and(|text| text.contains("type(")),
            self.has_hook("result_types"),
        );
        let mut names = Vec::new();
        for (ports, part) in [
            (&self.operands, Part::Operand as fn(usize) -> Part),
            (&self.results, Part::Result),
            (&self.regions, Part::Region),
        ] {
            names.extend(ports.iter().enumerate().map(|(position, port)| Named {
                name: &port.name,
                part: part(position),
                count: port.count,
                is_implied: is_uniform
                    || port.implied != Implied::No
                    || infers && matches!(part(position), Part::Result(_)),
            }));
        }
        names.extend(
            self.attributes
                .iter()
                .enumerate()
                .map(|(position, attribute)| {
                    let count = if matches!(attribute.presence, Presence::Required) {
                        Count::One
                    } else {
                        Count::Optional
                    };
                    Named {
                        name: &attribute.name,
                        part: Part::Attribute(position),
                        count,
                        is_implied: !matches!(
                            attribute.presence,
                            Presence::Optional | Presence::Flag
                        ),
                    }
                }),
        );
        let Some(text) = &self.format else {
            return Ok(());
        };
        format::parse(text, &names).map(drop)
    }

    /// The `static DESCRIPTION`.
    pub fn description(&self) -> TokenStream {
        let Self {
            name, doc, classes, ..
        } = self;
        let [operands, results, regions] = [&self.operands, &self.results, &self.regions]
            .map(|ports| ports.iter().map(Port::code).collect::<Vec<_>>());
        // MLIR verifies, parses and prints a stock op itself.
        let slots = self
            .attributes
            .iter()
            .filter(|_| self.is_registered)
            .map(Attribute::slot);
        let traits = self.traits.iter().map(|name| format_ident!("{name}"));
        let (dialect, format) = (
            optional(self.is_registered.then(|| quote!(self::dialect))),
            optional(self.format.as_ref().map(|text| quote!(#text))),
        );
        let hooks = [
            "formula",
            "source",
            "has_member",
            "verify",
            "result_types",
            "fold",
            "constant",
            "lower",
        ]
        .map(|field| {
            let (value, field) = (
                optional(
                    self.hooks
                        .iter()
                        .find(|(hook, _)| *hook == field)
                        .map(|(_, code)| code.clone()),
                ),
                format_ident!("{field}"),
            );
            quote!(#field: #value)
        });
        quote! {
            static DESCRIPTION: __dialect::Description = __dialect::Description {
                name: #name,
                doc: #doc,
                dialect: #dialect,
                operands: &[#(#operands),*],
                results: &[#(#results),*],
                attributes: &[#(#slots),*],
                regions: &[#(#regions),*],
                traits: __dialect::Traits(0 #(| __dialect::Traits::#traits.0)*),
                classes: &[#(<#classes as __opsmith::rewrite::Pattern>::DESCRIPTION),*],
                format: #format,
                pieces: ::std::sync::OnceLock::new(),
                #(#hooks),*
            };
        }
    }

    /// The `Pattern`, whose tuple has `operands`, and whose struct also has `attributes`: each a
    /// name, a type, and code that reads it from `found`.
    pub fn pattern(
        &self,
        operands: &[Port],
        attributes: Vec<(&str, (TokenStream, TokenStream))>,
    ) -> TokenStream {
        let (ident, fields) = (
            &self.ident,
            format_ident!("{}_fields", syn::ext::IdentExt::unraw(&self.ident)),
        );
        let groups: Vec<_> = operands
            .iter()
            .enumerate()
            .map(|(group, port)| {
                (
                    port.name.as_str(),
                    (port.group(), quote!(found.operands(#group)?)),
                )
            })
            .collect();
        let (group_types, group_reads): (Vec<_>, Vec<_>) =
            groups.iter().map(|(_, field)| field.clone()).unzip();
        let (names, (types, reads)): (Vec<_>, (Vec<_>, Vec<_>)) = groups
            .into_iter()
            .chain(attributes)
            .map(|(name, field)| (field_name(name), field))
            .unzip();
        let lifetime = types
            .iter()
            .any(|of| of.to_string().contains("'f"))
            .then(|| quote!(<'f>));
        quote! {
            #[allow(non_camel_case_types, missing_docs)]
            pub struct #fields #lifetime { #(pub #names: #types,)* }

            impl<'f> __opsmith::rewrite::Pattern<'f> for #ident<'f> {
                const DESCRIPTION: &'static __dialect::Description = &DESCRIPTION;
                type Operands = (#(#group_types,)*);
                type Fields = #fields #lifetime;

                fn operands(found: &__opsmith::rewrite::Found<'f>) -> ::std::option::Option<Self::Operands> {
                    ::std::option::Option::Some((#(#group_reads,)*))
                }

                fn fields(found: &__opsmith::rewrite::Found<'f>) -> ::std::option::Option<Self::Fields> {
                    ::std::option::Option::Some(#fields { #(#names: #reads,)* })
                }
            }
        }
    }
}

/// Lets the op in `self.#field` be a rule's right side and, if it has one result, an operand.
pub fn conversions(ident: &syn::Ident, field: TokenStream, is_operand: bool) -> TokenStream {
    let operand = is_operand.then(|| {
        quote! {
            impl<'f> ::std::convert::From<#ident<'f>> for __opsmith::Operand<'f> {
                fn from(op: #ident<'f>) -> Self { Self::deferred(op.#field) }
            }
        }
    });
    quote! {
        impl<'f> __opsmith::IntoValues<'f> for #ident<'f> {
            fn into_values(self, builder: &__opsmith::Builder<'f>, expected: &[__opsmith::ir::TypeRef<'f>]) -> __opsmith::Result<__opsmith::Values<'f>> {
                __opsmith::IntoValues::into_values(self.#field, builder, expected)
            }
        }
        #operand
    }
}

/// Puts `items` in a scope of their own, with the names that generated code uses.
pub fn scope(support: &TokenStream, items: TokenStream) -> TokenStream {
    quote! {
        #[allow(dead_code, unused, private_interfaces, clippy::all, clippy::pedantic)]
        const _: () = {
            use #support as __opsmith;
            use #support::{dialect as __dialect, model as __model};
            #items
        };
    }
}
