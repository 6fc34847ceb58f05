//! Small pieces of Rust syntax that every macro reads or writes.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

pub fn refuse<T>(tokens: impl ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, message))
}

/// `expression` without its parentheses, the invisible ones of `macro_rules!` included.
pub fn bare(expression: &syn::Expr) -> &syn::Expr {
    match expression {
        syn::Expr::Paren(syn::ExprParen { expr, .. })
        | syn::Expr::Group(syn::ExprGroup { expr, .. }) => bare(expr),
        other => other,
    }
}

/// The one identifier that `expression` is.
pub fn identifier(expression: &syn::Expr) -> Option<&syn::Ident> {
    match bare(expression) {
        syn::Expr::Path(path) => path.path.get_ident(),
        _ => None,
    }
}

/// The last segment of a type's path, and its generic arguments.
pub fn type_parts(of: &syn::Type) -> Option<(&syn::Ident, Vec<&syn::GenericArgument>)> {
    match of {
        syn::Type::Group(syn::TypeGroup { elem, .. })
        | syn::Type::Paren(syn::TypeParen { elem, .. }) => type_parts(elem),
        syn::Type::Path(path) => path
            .path
            .segments
            .last()
            .map(|last| (&last.ident, arguments(last))),
        _ => None,
    }
}

pub fn arguments(segment: &syn::PathSegment) -> Vec<&syn::GenericArgument> {
    match &segment.arguments {
        syn::PathArguments::AngleBracketed(arguments) => arguments.args.iter().collect(),
        _ => Vec::new(),
    }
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

pub fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or(
        quote!(::std::option::Option::None),
        |value| quote!(::std::option::Option::Some(#value)),
    )
}

/// The variant that `value` is, of an enum with no fields.
pub fn variant(value: impl std::fmt::Debug) -> syn::Ident {
    format_ident!("{}", format!("{value:?}"))
}

/// Expands the item that an attribute is on. `remedy` says what kind it must be.
pub fn expand_item<T: syn::parse::Parse>(
    item: TokenStream,
    remedy: &str,
    expand: impl FnOnce(T) -> TokenStream,
) -> TokenStream {
    match syn::parse2(item) {
        Ok(item) => expand(item),
        Err(error) => {
            syn::Error::new(error.span(), format!("{remedy}: {error}")).into_compile_error()
        }
    }
}
