//! Refuses the options, attributes and keywords that a macro would otherwise read past.

use crate::syntax::refuse;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Meta};

/// The options of which a second would take the place of the first.
const SINGLE: [&str; 10] = [
    "name",
    "format",
    "stock",
    "destination",
    "verify",
    "result_types",
    "fold",
    "constant",
    "lower",
    "has_member",
];

const OF_CLASSES: [&str; 6] = [
    "has_member",
    "verify",
    "lower",
    "commutative",
    "linalg_form",
    "name",
];

/// What only an op that opsmith registers can use.
const OF_REGISTERED_OPS: [&str; 5] = ["format", "verify", "fold", "constant", "lower"];

/// Each option's name. Whoever parses the options reports a mistake in their syntax.
fn names(options: &TokenStream) -> Vec<syn::Ident> {
    let parsed = Punctuated::<Meta, syn::Token![,]>::parse_terminated.parse2(options.clone());
    let name = |option: Meta| option.path().get_ident().cloned();
    parsed.into_iter().flatten().filter_map(name).collect()
}

fn is_among(name: &syn::Ident, listed: &[&str]) -> bool {
    listed.iter().any(|each| name == each)
}

/// Checks the options of an op. It `is_stock` if it stands in a dialect that MLIR has.
pub fn op_options(options: &TokenStream, is_stock: bool) -> syn::Result<()> {
    let names = names(options);
    for (position, name) in names.iter().enumerate() {
        if is_among(name, &SINGLE) && names[..position].contains(name) {
            return refuse(name, format!("`{name}` is given twice; keep one"));
        }
        if is_stock && is_among(name, &OF_REGISTERED_OPS) {
            let problem = format!(
                "MLIR defines the ops of a stock dialect, so `{name}` would have no effect; remove it"
            );
            return refuse(name, problem);
        }
    }
    Ok(())
}

pub fn class_options(options: &TokenStream) -> syn::Result<()> {
    match names(options)
        .iter()
        .find(|name| !is_among(name, &OF_CLASSES))
    {
        Some(name) => refuse(
            name,
            format!(
                "a class has no option `{name}`; it takes `has_member`, `verify`, `lower`, `commutative`, `linalg_form` and `name`, and its ops take the others"
            ),
        ),
        None => op_options(options, false),
    }
}

/// Refuses `#[name = ..]`, whose value would be lost.
pub fn valued_marker(attributes: &[Attribute], name: &str) -> syn::Result<()> {
    let is_valued =
        |each: &&Attribute| each.path().is_ident(name) && matches!(each.meta, Meta::NameValue(_));
    match attributes.iter().find(is_valued) {
        Some(marker) => refuse(
            marker,
            format!("options go in parentheses, as in `#[{name}(name = \"..\")]`"),
        ),
        None => Ok(()),
    }
}

/// Refuses a second `#[default(..)]`.
pub fn second_default(attributes: &[Attribute]) -> syn::Result<()> {
    let mut defaults = attributes
        .iter()
        .filter(|each| each.path().is_ident("default"));
    match defaults.nth(1) {
        Some(second) => refuse(second, "a parameter has one `#[default(..)]`; keep one"),
        None => Ok(()),
    }
}

/// Refuses `const`, `async`, `unsafe` and `extern` before the `fn` of `what`.
pub fn qualifier(signature: &syn::Signature, what: &str) -> syn::Result<()> {
    match signature.to_token_stream().into_iter().next() {
        Some(first) if first.to_string() != "fn" => refuse(
            &first,
            format!("{what}, not a Rust function; remove `{first}`"),
        ),
        _ => Ok(()),
    }
}

/// Whether `attribute` sets the level of a lint.
pub fn is_lint(attribute: &Attribute) -> bool {
    let name = attribute.path().get_ident();
    name.is_some_and(|name| is_among(name, &["allow", "expect", "warn", "deny", "forbid"]))
}

/// Whether `attribute` speaks only to readers and tools.
pub fn is_remark(attribute: &Attribute) -> bool {
    let first = attribute.path().segments.first();
    is_lint(attribute) || first.is_some_and(|first| is_among(&first.ident, &["doc", "rustfmt"]))
}

/// Finds the first attribute that is more than a remark.
#[derive(Default)]
pub struct Attributes(Option<Attribute>);

impl VisitMut for Attributes {
    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if self.0.is_none() && !is_remark(attribute) {
            self.0 = Some(attribute.clone());
        }
    }
}

/// Refuses each attribute in `syntax`, which is `what`, that is more than a remark.
pub fn attributes<T: Clone>(
    syntax: &T,
    visit: fn(&mut Attributes, &mut T),
    what: &str,
) -> syn::Result<()> {
    let mut found = Attributes::default();
    visit(&mut found, &mut syntax.clone());
    match found.0 {
        Some(attribute) => refuse(
            attribute,
            format!("an attribute has no effect in {what}; remove it"),
        ),
        None => Ok(()),
    }
}
