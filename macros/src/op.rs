//! `#[op]`: parse into a [`Declaration`], resolve it, and expand.

mod call;
mod data;
mod expression;
mod signature;
mod source;
mod statement;
mod wrapper;

use opsmith_model::{Declaration, Definition};
use proc_macro2::TokenStream;
use source::Source;

/// An op as far as it could be parsed.
struct Op {
    item: syn::ItemFn,
    declaration: Declaration,
    source: Source,
}

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item: syn::ItemFn = match syn::parse2(item) {
        Ok(item) => item,
        Err(error) => {
            return syn::Error::new(
                error.span(),
                format!("`#[op]` goes on a function with a formula: {error}"),
            )
            .into_compile_error();
        }
    };
    let mut op = Op {
        item,
        declaration: Declaration::default(),
        source: Source::default(),
    };
    // The wrapper is made even for an op with a mistake, so that its uses add no more errors.
    match op.check(arguments) {
        Ok(definition) => wrapper::expand(&op, Some(&definition)),
        Err(error) => [error.into_compile_error(), wrapper::expand(&op, None)]
            .into_iter()
            .collect(),
    }
}

impl Op {
    fn check(&mut self, arguments: TokenStream) -> syn::Result<Definition> {
        self.source
            .signature(&self.item.sig, &mut self.declaration)?;
        self.source.options(arguments, &mut self.declaration)?;
        self.source.body(&self.item, &mut self.declaration)?;
        let blame = |error: opsmith_model::Error| match self.source.tokens(error.origin) {
            Some(tokens) => syn::Error::new_spanned(tokens, error),
            None => syn::Error::new_spanned(&self.item.sig.ident, error),
        };
        self.declaration.clone().resolve().map_err(blame)
    }
}
