//! What every op expands to, however it was declared: its `Description` and its `Pattern`.
//!
//! Generated code names the support crate `__opsmith`, and its module `dialect` `__dialect`.

mod attribute;
pub mod custom;
mod names;
mod options;
mod port;

pub use attribute::{Attribute, Presence};
pub use names::{field_name, identifier};
pub use options::{OpOptions, is_name};
pub use port::DescribedPort;

use crate::syntax::{documentation, optional};
use opsmith_model::format::{self, Count, Named, Part, Piece};
use opsmith_model::{Error, Implied};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The stock dialects whose ops a proof can build.
const PROVABLE: [&str; 6] = ["arith", "complex", "index", "math", "tensor", "tosa"];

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
    /// Whether it is an op or a class of a declared dialect.
    has_dialect: bool,
    pub operands: Vec<DescribedPort>,
    pub results: Vec<DescribedPort>,
    pub regions: Vec<DescribedPort>,
    pub attributes: Vec<Attribute>,
    /// Each with the group of operands that it is given.
    pub successors: Vec<(String, Option<usize>)>,
    /// Groups of operands.
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// Code for each item of the field of `Description`.
    pub interfaces: Vec<TokenStream>,
    /// Names of the constants of `Traits`.
    pub traits: Vec<&'static str>,
    pub classes: Vec<syn::Path>,
    pub format: Option<syn::LitStr>,
    /// Code for the optional fields of `Description` that are set.
    pub hooks: Vec<(&'static str, TokenStream)>,
}

impl Described {
    pub fn new(ident: &syn::Ident, home: Option<&Home>, attributes: &[syn::Attribute]) -> Self {
        let own = syn::ext::IdentExt::unraw(ident).to_string();
        let (operands, results, regions, slots, traits, classes, hooks) = Default::default();
        let (successors, reads, writes, interfaces) = Default::default();
        Self {
            successors,
            reads,
            writes,
            interfaces,
            ident: ident.clone(),
            name: home.map_or(own.clone(), |home| format!("{}.{own}", home.name)),
            doc: documentation(attributes),
            is_registered: home.is_some_and(|home| !home.is_stock),
            has_dialect: home.is_some_and(|home| !home.is_stock),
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

    /// The pieces of the format, if that fits the op's parts.
    pub fn pieces(&self) -> Result<Vec<Piece>, Error> {
        let (is_uniform, infers) = (
            // One type must be written for the others to follow.
            self.traits.contains(&"SAME_TYPE")
                && self
                    .format
                    .as_ref()
                    .is_some_and(|text| text.value().contains("type(")),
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
        for (position, (name, operands)) in self.successors.iter().enumerate() {
            names.retain(|named| Some(named.part) != operands.map(Part::Operand));
            names.push(Named {
                name,
                part: Part::Successor(position),
                count: Count::One,
                is_implied: operands.is_none(),
            });
        }
        self.format
            .as_ref()
            .map_or(Ok(Vec::new()), |text| format::parse(&text.value(), &names))
    }

    /// What a struct pattern has besides operands: each a name, a type, and code that reads it from `found`.
    pub fn other_fields(&self) -> Vec<(&str, (TokenStream, TokenStream))> {
        let mut fields = Vec::from_iter(
            self.attributes
                .iter()
                .map(|each| (each.name.as_str(), each.field())),
        );
        // The region of a linalg op only spells out its name or its formula.
        let regions = self
            .regions
            .iter()
            .take_while(|port| port.count == Count::One && !self.name.starts_with("linalg."));
        for (position, port) in regions.enumerate() {
            fields.push((
                &port.name,
                (
                    quote!(__opsmith::Region<'f>),
                    quote!(found.op().regions().nth(#position)?),
                ),
            ));
        }
        for (position, (name, _)) in self.successors.iter().enumerate() {
            fields.push((
                name,
                (
                    quote!(__opsmith::ir::Block<'f>),
                    quote!(found.op().successors().nth(#position)?),
                ),
            ));
        }
        fields
    }

    /// The `static DESCRIPTION`.
    pub fn description(&self) -> TokenStream {
        let Self {
            name,
            doc,
            classes,
            reads,
            writes,
            interfaces,
            ..
        } = self;
        let successors = self.successors.iter().map(|(name, operands)| {
            let operands = optional(operands.map(|group| quote!(#group)));
            quote!(__dialect::Successor { name: #name, operands: #operands })
        });
        let [operands, results, regions] = [&self.operands, &self.results, &self.regions]
            .map(|ports| ports.iter().map(DescribedPort::code).collect::<Vec<_>>());
        // MLIR verifies, parses and prints a stock op itself. Only a proof needs its attributes, to vary them.
        let is_provable = name
            .split('.')
            .next()
            .is_some_and(|dialect| PROVABLE.contains(&dialect));
        let slots = self
            .attributes
            .iter()
            .filter(|_| self.is_registered || is_provable)
            .map(Attribute::slot);
        let traits = self.traits.iter().map(|name| format_ident!("{name}"));
        let (dialect, format) = (
            optional(self.has_dialect.then(|| quote!(self::dialect))),
            optional(self.format.as_ref().map(|text| quote!(#text))),
        );
        let parts = custom::Parts {
            operands: &self.operands,
            results: &self.results,
            attributes: &self.attributes,
        };
        let span = self
            .format
            .as_ref()
            .map_or(self.ident.span(), syn::LitStr::span);
        let directives = custom::directives(&self.pieces().unwrap_or_default(), &parts, span);
        let hooks = [
            "formula",
            "source",
            "has_member",
            "verify",
            "result_types",
            "fold",
            "constant",
            "lower",
            "vjp",
            "control",
            "chooses",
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
                successors: &[#(#successors),*],
                reads: &[#(#reads),*],
                writes: &[#(#writes),*],
                interfaces: &[#(#interfaces),*],
                traits: __dialect::Traits(0 #(| __dialect::Traits::#traits.0)*),
                classes: &[#(<#classes as __opsmith::rewrite::Pattern>::DESCRIPTION),*],
                format: __dialect::Format::new(#format, &[#(#directives),*]),
                #(#hooks),*
            };
        }
    }

    /// The `Pattern`, whose tuple has `operands`, and whose struct also has `attributes`: each a
    /// name, a type, and code that reads it from `found`.
    ///
    /// Like the other methods of an op, these are `#[inline]`, so that rustc compiles only those that
    /// are called. A stock dialect has hundreds of ops, and a program uses few.
    pub fn pattern(
        &self,
        operands: &[DescribedPort],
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

                #[inline] fn operands(found: &__opsmith::rewrite::Found<'f>) -> ::std::option::Option<Self::Operands> {
                    ::std::option::Option::Some((#(#group_reads,)*))
                }

                #[inline] fn fields(found: &__opsmith::rewrite::Found<'f>) -> ::std::option::Option<Self::Fields> {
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
                #[inline] fn from(op: #ident<'f>) -> Self { Self::deferred(op.#field) }
            }
        }
    });
    quote! {
        impl<'f> __opsmith::IntoValues<'f> for #ident<'f> {
            #[inline] fn into_values(self, builder: &__opsmith::Builder<'f>, expected: &[__opsmith::ir::TypeRef<'f>]) -> __opsmith::Result<__opsmith::Values<'f>> {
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
