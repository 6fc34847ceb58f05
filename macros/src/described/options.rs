//! Both kinds of op in a dialect take `name`, `format`, `class` and hooks, so those are read here.

use super::{Described, Home};
use crate::syntax::refuse;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;

/// The options that an op of a dialect takes, with a formula or without.
#[derive(Default)]
pub struct OpOptions {
    name: Option<syn::LitStr>,
    format: Option<syn::LitStr>,
    classes: Vec<syn::Path>,
    hooks: Vec<(&'static str, TokenStream)>,
}

impl OpOptions {
    /// Returns whether `option` is one of these.
    pub fn parse(&mut self, option: &ParseNestedMeta, hooks: &[&'static str]) -> syn::Result<bool> {
        match option.path.require_ident()?.to_string().as_str() {
            "name" => self.name = Some(option.value()?.parse()?),
            "format" => self.format = Some(option.value()?.parse()?),
            "class" => option.parse_nested_meta(|class| {
                self.classes.push(class.path);
                Ok(())
            })?,
            "fold" if hooks.contains(&"fold") => {
                self.hooks.push(("fold", folder(&option.value()?.parse()?)))
            }
            name if let Some(hook) = hooks.iter().find(|hook| **hook == name) => self.hooks.push((
                hook,
                option.value()?.parse::<syn::Expr>()?.into_token_stream(),
            )),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives them to an op that has all its parts.
    pub fn apply(self, described: &mut Described, home: &Home) -> syn::Result<()> {
        described.name = self.name.as_ref().map_or(described.name.clone(), |name| {
            format!("{}.{}", home.name, name.value())
        });
        (described.format, described.classes) = (self.format.clone(), self.classes);
        described.hooks.extend(self.hooks);
        if !is_name(&described.name) {
            return refuse(
                self.name.map_or(
                    described.ident.to_token_stream(),
                    ToTokens::into_token_stream,
                ),
                "an op's name has only ASCII letters, digits, `_` and `.`",
            );
        }
        described.pieces().map(drop).or_else(|error| {
            described.format = None;
            refuse(self.format, error)
        })
    }
}

/// A function that sees constant operands, from `written`, which may do without them.
fn folder(written: &syn::Expr) -> TokenStream {
    match written {
        syn::Expr::Closure(closure) if closure.inputs.len() != 1 => written.to_token_stream(),
        syn::Expr::Closure(_) => quote!(|_, op, _| {
            let fold: for<'f> fn(__opsmith::Op<'f>) -> ::std::option::Option<__dialect::Folded<'f>> = #written;
            fold(op)
        }),
        _ => {
            quote_spanned!(written.span()=> |builder, op, constants| __dialect::Folder::fold(&#written, builder, op, constants))
        }
    }
}

/// Whether MLIR can write `name` with no quotes.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name
            .chars()
            .all(|each| each.is_ascii_alphanumeric() || each == '_' || each == '.')
}
