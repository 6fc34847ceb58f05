//! The description of a structured op: what patterns match, and its named form in a dialect.

use super::Op;
use crate::described::{Attribute, Described, DescribedPort, Home, Presence};
use opsmith_model::declaration::Role;
use opsmith_model::format::Count;
use opsmith_model::{AttributeKind, Definition};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// With a mistake in the op, its attributes are left out, since their types may be the mistake.
pub fn describe(op: &Op, home: Option<&Home>, is_sound: bool) -> Described {
    let (ident, declaration) = (&op.item.sig.ident, &op.declaration);
    let mut described = Described::new(ident, home, &op.item.attrs);
    described.name = declaration.stock.clone().unwrap_or(described.name);
    described.operands = declaration
        .inputs()
        .map(|input| DescribedPort::new(&input.name.text, Count::One))
        .chain([DescribedPort::new("outs", Count::Variadic)])
        .collect();
    described.results = vec![DescribedPort::new("result", Count::Variadic)];
    let formula =
        quote!(__dialect::Formula { definition: <#ident as __opsmith::Declared>::definition });
    for (position, (declared, written)) in declaration
        .attributes
        .iter()
        .zip(&op.source.attributes)
        .enumerate()
    {
        let value = match declared.kind {
            AttributeKind::Function(_) | AttributeKind::Cast => quote!(__model::Function),
            AttributeKind::Array(_, length) if !is_sound => quote!([i64; #length]),
            _ if written.is_enum || !is_sound => quote!(i64),
            _ => written.r#type.to_token_stream(),
        };
        let wire = if let AttributeKind::Array(_, length) = declared.kind {
            quote!([i64; #length])
        } else {
            value.clone()
        };
        let presence = declared.default.as_ref().map_or(Presence::Required, |_| {
            Presence::Default(Some(quote!(#formula.default(builder, #position))))
        });
        described.attributes.push(Attribute {
            name: declared.name.text.clone(),
            value,
            wire,
            presence,
        });
    }
    described.hooks.push(("formula", formula));
    described
        .hooks
        .push(("source", source(&op.item).to_token_stream()));
    described
}

/// The op as it was written, for `describe`. What another macro made has only its tokens.
fn source(item: &syn::ItemFn) -> String {
    let syn::Signature {
        ident,
        generics,
        inputs,
        paren_token,
        ..
    } = &item.sig;
    let text = |span: proc_macro2::extra::DelimSpan, tokens: TokenStream| {
        let written = span.join().source_text().filter(|text| !text.contains('$'));
        written.unwrap_or_else(|| tokens.to_string())
    };
    format!(
        "fn {ident}{}{} {}",
        quote!(#generics)
            .to_string()
            .replace("< ", "<")
            .replace(" >", ">")
            .replace(" :", ":"),
        text(paren_token.span, quote!((#inputs))),
        text(item.block.brace_token.span, item.block.to_token_stream()),
    )
}

/// A pattern has the inputs, then the outputs that are accumulated into, then the attributes.
pub fn pattern(op: &Op, described: &Described, definition: Option<&Definition>) -> TokenStream {
    let operands = op.declaration.operands.iter().enumerate();
    let accumulated = operands.filter(|(position, operand)| {
        operand.role == Role::Output
            && definition.is_some_and(|definition| definition.reads(*position))
    });
    let operands: Vec<_> = op
        .declaration
        .inputs()
        .chain(accumulated.map(|(_, operand)| operand))
        .map(|operand| DescribedPort::new(&operand.name.text, Count::One))
        .collect();
    let attributes = described
        .attributes
        .iter()
        .enumerate()
        .map(|(position, attribute)| {
            (
                attribute.name.as_str(),
                (attribute.value.clone(), quote!(found.value(#position)?)),
            )
        });
    // Two parameters of one name are a mistake that has been reported.
    let mut names = std::collections::BTreeSet::new();
    let operands: Vec<_> = operands
        .into_iter()
        .filter(|port| names.insert(port.name.clone()))
        .collect();
    described.pattern(
        &operands,
        attributes
            .filter(|(name, _)| names.insert((*name).to_owned()))
            .collect(),
    )
}
