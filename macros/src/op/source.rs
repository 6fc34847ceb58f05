//! What the parser keeps of the Rust source beside the declaration.

use opsmith_model::Origin;
use opsmith_model::declaration::{Expression, Name, Syntax};
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::collections::HashMap;
use syn::ext::IdentExt;

#[derive(Default)]
pub struct Source {
    /// The tokens of each origin. Origins count from one.
    origins: Vec<TokenStream>,
    /// The name of the op itself.
    pub op: Option<syn::Ident>,
    /// Each operand, in declared order.
    pub operands: Vec<syn::Ident>,
    /// Each attribute, in declared order.
    pub attributes: Vec<Attribute>,
    /// The path of each call, by the origin of its name.
    pub callees: HashMap<usize, syn::Path>,
    /// Rust code for the values that only rustc knows, by origin. The declaration has a stand-in.
    pub constants: HashMap<usize, TokenStream>,
    /// Code that is there only for rustc to check.
    pub checks: Vec<TokenStream>,
}

pub struct Attribute {
    pub name: syn::Ident,
    pub r#type: syn::Type,
    pub default: Option<syn::Expr>,
    pub is_enum: bool,
}

impl Source {
    pub fn origin(&mut self, tokens: impl ToTokens) -> Origin {
        self.origins.push(tokens.into_token_stream());
        Origin(self.origins.len())
    }

    pub fn tokens(&self, origin: Origin) -> Option<&TokenStream> {
        self.origins.get(origin.0.checked_sub(1)?)
    }

    pub fn name(&mut self, name: &syn::Ident) -> Name {
        Name {
            text: name.unraw().to_string(),
            origin: self.origin(name),
        }
    }

    pub fn node(&mut self, syntax: Syntax, tokens: impl ToTokens) -> Expression {
        Expression {
            syntax: Box::new(syntax),
            origin: self.origin(tokens),
        }
    }

    pub fn attribute(&self, name: &syn::Ident) -> Option<&Attribute> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == *name)
    }
}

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
