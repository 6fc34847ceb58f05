//! Parses an op or a class that has no formula.

use super::roles;
use crate::described::{Attribute, Described, DescribedPort, Home, OpOptions, Presence};
use crate::ignored;
use crate::syntax::{refuse, type_parts};
use opsmith_model::format::Count;
use opsmith_model::{Container, Element, Elements, Implied};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::visit_mut::VisitMut;
use syn::{GenericArgument, Type};

const TRAITS: [(&str, &str); 8] = [
    ("effects", "EFFECTS"),
    ("commutative", "COMMUTATIVE"),
    ("terminator", "TERMINATOR"),
    ("isolated", "ISOLATED"),
    ("no_terminator", "NO_TERMINATOR"),
    ("same_type", "SAME_TYPE"),
    ("symbol_table", "SYMBOL_TABLE"),
    ("allocates", "ALLOCATES"),
];

pub fn parse(
    function: &syn::ForeignItemFn,
    arguments: TokenStream,
    home: &Home,
    is_class: bool,
) -> (Described, syn::Result<()>) {
    let (mut described, mut outcome) = (
        Described::new(&function.sig.ident, Some(home), &function.attrs),
        Ok(()),
    );
    if is_class {
        described.is_registered = false;
    }
    for input in &function.sig.inputs {
        outcome = outcome.and(parameter(input, &mut described));
    }
    outcome = outcome
        .and(ignored::qualifier(&function.sig, "this declares an op"))
        .and(if is_class {
            ignored::class_options(&arguments)
        } else {
            ignored::op_options(&arguments, home.is_stock)
        })
        .and(results(&function.sig.output, &mut described))
        .and(options(arguments, &mut described, home, is_class));
    if is_class && !described.has_hook("has_member") {
        let listed = quote!(|op| op.description().is_some_and(|member| member
            .classes
            .iter()
            .any(|&class| ::std::ptr::eq(class, &DESCRIPTION))));
        described.hooks.push(("has_member", listed));
    }
    if let Some(generic) = function.sig.generics.params.first() {
        outcome = refuse(
            generic,
            "an op with no formula has no type variables; write `Value<Float>`, or use `same_type`",
        );
    }
    if let Some(clause) = &function.sig.generics.where_clause {
        outcome = refuse(
            clause,
            "an op with no formula has no type variables; remove this",
        );
    }
    (described, outcome)
}

fn options(
    arguments: TokenStream,
    described: &mut Described,
    home: &Home,
    is_class: bool,
) -> syn::Result<()> {
    let mut options = OpOptions::default();
    let hooks: &[_] = if is_class {
        &["has_member", "verify", "lower"]
    } else {
        &[
            "verify",
            "result_types",
            "fold",
            "constant",
            "lower",
            "vjp",
            "chooses",
        ]
    };
    let parser = syn::meta::parser(|option| {
        let counts: Vec<_> = described.operands.iter().map(|port| port.count).collect();
        match TRAITS.iter().find(|(name, _)| option.path.is_ident(name)) {
            Some((_, "COMMUTATIVE")) if counts != [Count::One; 2] => {
                return Err(option.error("a commutative op has exactly two operands"));
            }
            Some((_, name)) => described.traits.push(name),
            None if is_class && option.path.is_ident("linalg_form") => {
                described.traits.push("LINALG_FORM")
            }
            None if option.path.is_ident("destination") => {
                destination(&option.value()?.parse()?, described)?;
            }
            None if !is_class && roles::parse(&option, described)? => {}
            None if options.parse(&option, hooks)? => {}
            None => {
                let (traits, hooks) = (quoted(&TRAITS.map(|(name, _)| name)), quoted(hooks));
                return Err(option.error(format!(
                    "unknown option; use {traits}, `name = \"..\"`, `format = \"..\"`, `class(..)`, \
                     `destination = ..`, {}, or a function for {hooks}",
                    roles::SPELLINGS
                )));
            }
        }
        Ok(())
    });
    parser.parse2(arguments)?;
    if described
        .operands
        .iter()
        .filter(|port| port.count != Count::One)
        .count()
        > 1
    {
        described.traits.push("OPERAND_SEGMENTS");
    }
    if !described.regions.is_empty() {
        described.traits.push("RECURSIVE_EFFECTS");
    }
    options.apply(described, home)?;
    roles::finish(described)
}

/// Gives the op a result for each tensor in the group of operands `name`.
fn destination(name: &syn::Ident, described: &mut Described) -> syn::Result<()> {
    let group = roles::operand(described, name)?;
    match &mut described.results[..] {
        [result] => {
            result.implied = Implied::Tensors(group);
            Ok(())
        }
        _ => refuse(
            name,
            "an op with a destination returns a `Value`, an `Option<Value>` or a `Vec<Value>`",
        ),
    }
}

fn quoted(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The `T` of `wrapper<T>`.
fn inside<'t>(of: &'t Type, wrapper: &str) -> Option<&'t Type> {
    match type_parts(of)? {
        (head, arguments)
            if head == wrapper
                && let [GenericArgument::Type(inner)] = arguments[..] =>
        {
            Some(inner)
        }
        _ => None,
    }
}

/// The group that `of` declares, if it is one of values.
fn port(name: String, of: &Type) -> syn::Result<Option<DescribedPort>> {
    let (count, of) = inside(of, "Vec")
        .map(|item| (Count::Variadic, item))
        .or(inside(of, "Option").map(|item| (Count::Optional, item)))
        .unwrap_or((Count::One, of));
    let Some((_, arguments)) = type_parts(of).filter(|(head, _)| *head == "Value") else {
        return Ok(None);
    };
    let mut port = DescribedPort::new(name, count);
    for argument in arguments
        .iter()
        .filter(|argument| !matches!(argument, GenericArgument::Lifetime(_)))
    {
        let GenericArgument::Type(constraint) = argument else {
            return refuse(
                argument,
                "expected a kind of type, such as `Tensor`, `Float` or `f32`",
            );
        };
        let name = type_parts(constraint)
            .map(|(name, _)| name.to_string())
            .unwrap_or_default();
        let bound = Elements::BOUNDS
            .iter()
            .find(|(bound, _)| *bound == name)
            .map(|(_, elements)| *elements);
        match (name.as_str(), bound.or(Element::from_name(&name).map(Elements::only))) {
            ("Scalar", _) => port.require_container(Container::Scalar),
            ("Tensor", _) => port.require_container(Container::Tensor),
            ("MemRef", _) => port.require_container(Container::MemRef),
            (_, Some(elements)) => port.require_elements(elements),
            _ => port.constraints.push(quote!(__dialect::Constraint::Declared(<#constraint as __dialect::DialectType>::PARAMETRIC))),
        }
        // An element type alone means a scalar of that type.
        if let (Some(element), 1) = (Element::from_name(&name), arguments.len()) {
            port.implied = Implied::Fixed(element);
            port.require_container(Container::Scalar);
        }
    }
    Ok(Some(port))
}

/// Gives `'f` to each type that needs a lifetime, and a path to opsmith's own.
pub struct Lifetimes<'a>(pub &'a TokenStream);

impl VisitMut for Lifetimes<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = syn::parse_quote!('f);
    }

    fn visit_type_mut(&mut self, of: &mut Type) {
        let support = self.0;
        match type_parts(of) {
            Some((head, _)) if head == "Attribute" || head == "TypeRef" => {
                *of = syn::parse_quote!(#support::ir::#head<'f>)
            }
            _ => syn::visit_mut::visit_type_mut(self, of),
        }
    }
}

fn parameter(input: &syn::FnArg, described: &mut Described) -> syn::Result<()> {
    let syn::FnArg::Typed(syn::PatType {
        attrs, pat, ty: of, ..
    }) = input
    else {
        return refuse(input, "an op is not a method; remove `self`");
    };
    let syn::Pat::Ident(syn::PatIdent { ident, .. }) = &**pat else {
        return refuse(pat, "a parameter needs a plain name");
    };
    let name = ident.unraw().to_string();
    if described
        .operands
        .iter()
        .chain(&described.regions)
        .map(|port| &port.name)
        .chain(described.attributes.iter().map(|attribute| &attribute.name))
        .chain(described.successors.iter().map(|(name, _)| name))
        .any(|other| *other == name)
    {
        return refuse(ident, format!("`{name}` is declared twice; rename one"));
    }
    let head = type_parts(of)
        .map(|(head, _)| head.to_string())
        .unwrap_or_default();
    match (head.as_str(), port(name.clone(), of)?) {
        (_, Some(port)) => described.operands.push(port),
        ("Successor", _) => successor(name, of, described)?,
        ("Region", _) => described.regions.push(DescribedPort::new(name, Count::One)),
        ("Tensor" | "Out" | "Scalar" | "Shape", _) => {
            return refuse(
                of,
                "this needs a formula; give the op a body, or take a `Value<Tensor>`",
            );
        }
        _ => {
            return attribute(name, attrs, of)
                .map(|attribute| described.attributes.push(attribute));
        }
    }
    if let Some(attribute) = attrs.first() {
        return refuse(attribute, "only an attribute can have a default");
    }
    Ok(())
}

/// `Successor<Vec<Value>>` also declares the operands that the block is given.
fn successor(name: String, of: &Type, described: &mut Described) -> syn::Result<()> {
    let mut group = None;
    if let Some(operands) = inside(of, "Successor") {
        match port(format!("{name}_operands"), operands)? {
            Some(port) if port.count == Count::Variadic => described.operands.push(port),
            _ => {
                return refuse(
                    operands,
                    "a successor takes `Vec<Value>`, since stock passes add and erase its operands",
                );
            }
        }
        group = Some(described.operands.len() - 1);
    } else if type_parts(of).is_some_and(|(_, arguments)| !arguments.is_empty()) {
        return refuse(of, "write `Successor`, or `Successor<Vec<Value>>`");
    }
    described.successors.push((name, group));
    Ok(())
}

fn attribute(name: String, markers: &[syn::Attribute], of: &Type) -> syn::Result<Attribute> {
    let (support, optional) = (crate::support::path(), inside(of, "Option"));
    let mut of = optional.unwrap_or(of).clone();
    Lifetimes(&support).visit_type_mut(&mut of);
    let (value, wire) = match type_parts(&of) {
        Some((head, _)) if head == "Flag" => {
            if let Some(marker) = markers.first() {
                return refuse(
                    marker,
                    "a `Flag` is off unless it is set, and takes no `#[..]`; for a default, use a `bool`",
                );
            }
            return Ok(Attribute {
                name,
                value: quote!(bool),
                wire: quote!(__dialect::wire::Flag),
                presence: Presence::Flag,
            });
        }
        Some((head, _)) if head == "Symbol" => (
            quote!(::std::string::String),
            quote!(__dialect::wire::Symbol),
        ),
        _ => (of.to_token_stream(), of.to_token_stream()),
    };
    let (stored, markers): (Vec<_>, Vec<_>) = markers
        .iter()
        .partition(|marker| marker.path().is_ident("stored"));
    let wire = match stored[..] {
        [] => wire,
        [marker] => marker.parse_args::<Type>()?.into_token_stream(),
        [_, second, ..] => return refuse(second, "an attribute takes one `#[stored(..)]`"),
    };
    let presence = match (&markers[..], optional) {
        ([], None) => Presence::Required,
        ([], Some(_)) => Presence::Optional,
        ([marker], None) if marker.path().is_ident("default") => {
            let default: syn::Expr = marker.parse_args()?;
            let default = if matches!(
                default,
                syn::Expr::Lit(syn::ExprLit {
                    lit: syn::Lit::Str(_),
                    ..
                })
            ) {
                quote!(::std::convert::Into::into(#default))
            } else {
                quote!(#default)
            };
            Presence::Default(Some(
                quote!(let value: #value = #default; __dialect::Property::write(<#wire as ::std::convert::From<#value>>::from(value), builder)),
            ))
        }
        ([marker, ..], _) => {
            return refuse(
                marker,
                "an attribute takes one `#[default(..)]`, unless it is an `Option`",
            );
        }
    };
    Ok(Attribute {
        name,
        value,
        wire,
        presence,
    })
}

fn results(output: &syn::ReturnType, described: &mut Described) -> syn::Result<()> {
    let types: Vec<&Type> = match output {
        syn::ReturnType::Default => Vec::new(),
        syn::ReturnType::Type(_, of) if let Type::Tuple(tuple) = &**of => {
            tuple.elems.iter().collect()
        }
        syn::ReturnType::Type(_, of) => vec![of],
    };
    for (position, of) in types.iter().enumerate() {
        let name = if types.len() == 1 {
            "result".into()
        } else {
            format!("result{position}")
        };
        match port(name, of)? {
            Some(port)
                if port.count != Count::One
                    && described
                        .results
                        .iter()
                        .any(|other| other.count != Count::One) =>
            {
                return refuse(of, "only one result can be optional or variadic");
            }
            Some(port) => described.results.push(port),
            None => {
                return refuse(
                    of,
                    "a result is a `Value`, an `Option<Value>` or a `Vec<Value>`",
                );
            }
        }
    }
    Ok(())
}
