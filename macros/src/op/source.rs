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
    /// Its type variables.
    pub generics: Vec<syn::Ident>,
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
