//! `#[op]`: parse into a [`Declaration`], resolve it, and expand.

mod call;
mod callees;
mod data;
mod expression;
mod named;
mod run;
mod signature;
mod sizes;
mod source;
mod statement;
mod wrapper;

use crate::described::{Described, Home, OpOptions};
use crate::ignored;
use crate::syntax::{expand_item, refuse};
use callees::Aliases;
use opsmith_model::{Declaration, Definition};
use proc_macro2::TokenStream;
use source::Source;
use syn::visit_mut::VisitMut;

/// An op as far as it could be parsed.
pub struct Op {
    item: syn::ItemFn,
    declaration: Declaration,
    source: Source,
}

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let remedy =
        "`#[op]` goes on a function with a formula, or on one with no body inside a `#[dialect]`";
    expand_item(item, remedy, |item| expand_function(arguments, item, None))
}

pub fn expand_function(
    arguments: TokenStream,
    item: syn::ItemFn,
    home: Option<&Home>,
) -> TokenStream {
    let mut op = Op {
        item,
        declaration: Declaration::default(),
        source: Source::default(),
    };
    let mut options = home.map(|_| OpOptions::default());
    let checked = op.check(
        arguments,
        options.as_mut(),
        home.is_some_and(|home| home.is_stock),
    );
    let mut described: Described = named::describe(&op, home, checked.is_ok());
    let checked = checked.and_then(|definition| {
        if let Some((options, home)) = options.zip(home) {
            options.apply(&mut described, home)?;
        }
        Ok(definition)
    });
    let aliases = match &checked {
        Ok(definition) => Aliases::replace_callees(&mut op, definition),
        Err(_) => Aliases::default(),
    };
    // The wrapper is made even for an op with a mistake, so that its uses add no more errors.
    let wrapper = wrapper::expand(&op, checked.as_ref().ok(), &described, &aliases);
    checked
        .err()
        .map(syn::Error::into_compile_error)
        .into_iter()
        .chain([wrapper])
        .collect()
}

impl Op {
    fn check(
        &mut self,
        arguments: TokenStream,
        options: Option<&mut OpOptions>,
        is_stock: bool,
    ) -> syn::Result<Definition> {
        self.source
            .signature(&self.item.sig, &mut self.declaration)?;
        if !arguments.is_empty() && matches!(self.item.sig.output, syn::ReturnType::Type(..)) {
            return refuse(
                arguments,
                "a scalar helper is no op of its own, and takes no options; remove them",
            );
        }
        ignored::op_options(&arguments, is_stock)?;
        ignored::attributes(&*self.item.block, VisitMut::visit_block_mut, "a formula")?;
        self.source
            .options(arguments, &mut self.declaration, options)?;
        self.source.body(&self.item, &mut self.declaration)?;
        let blame = |origin, message| match self.source.tokens(origin) {
            Some(tokens) => syn::Error::new_spanned(tokens, message),
            None => syn::Error::new_spanned(&self.item.sig.ident, message),
        };
        self.declaration.clone().resolve().map_err(|error| {
            let mut blamed = blame(error.origin, error.message);
            blamed.extend(error.other.map(|(origin, message)| blame(origin, message)));
            blamed
        })
    }
}
