//! The options that tell stock passes what an op does: its effects, and its place in the flow of control.

use crate::described::{Attribute, Described, Presence};
use crate::syntax::refuse;
use opsmith_model::format::Count;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;

/// How each is written, for the error about an unknown one.
pub const SPELLINGS: &str = "`pure`, `reads = operand`, `writes = operand`, `function`, `call = callee`, \
    `return_like`, `loop_like = body`, `region_branch`, `cast`, `constant`, `implements(Trait = value)`";

/// Returns whether `option` is one of these.
pub fn parse(option: &ParseNestedMeta, op: &mut Described) -> syn::Result<bool> {
    let require = |holds: bool, problem: &str| {
        if holds {
            Ok(())
        } else {
            Err(option.error(problem))
        }
    };
    let has_one_result = matches!(&op.results[..], [only] if only.count == Count::One);
    let control = match option.path.require_ident()?.to_string().as_str() {
        "pure" => {
            op.traits.push("PURE");
            return Ok(true);
        }
        name @ ("reads" | "writes") => {
            let group = operand(op, &option.value()?.parse()?)?;
            if name == "reads" {
                &mut op.reads
            } else {
                &mut op.writes
            }
            .push(group);
            return Ok(true);
        }
        "cast" => {
            let has_one_operand = matches!(&op.operands[..], [only] if only.count == Count::One);
            require(
                has_one_operand && has_one_result,
                "a cast has one operand and one result",
            )?;
            op.traits.push("CAST");
            return Ok(true);
        }
        "constant" if !option.input.peek(syn::Token![=]) => {
            let has_value =
                matches!(&op.attributes[..], [only] if matches!(only.presence, Presence::Required));
            let is_bare = op.operands.is_empty() && op.regions.is_empty();
            require(
                has_value && is_bare && has_one_result,
                "a constant has one attribute, one result and nothing else",
            )?;
            op.traits.extend(["CONSTANT", "PURE"]);
            return Ok(true);
        }
        "implements" => {
            let content;
            syn::parenthesized!(content in option.input);
            while !content.is_empty() {
                let (path, _, value): (syn::Path, syn::Token![=], syn::Expr) =
                    (content.parse()?, content.parse()?, content.parse()?);
                op.interfaces.push(quote!({ fn get() -> &'static dyn #path { &#value } &(get as fn() -> &'static dyn #path) }));
                content.parse::<Option<syn::Token![,]>>()?;
            }
            return Ok(true);
        }
        "function" => {
            let is_bare = op.operands.is_empty() && op.results.is_empty();
            require(
                is_bare && op.regions.len() == 1,
                "a function has one `Region`, and no operands or results",
            )?;
            add_signature(op);
            op.traits.push("ISOLATED");
            quote!(Function)
        }
        "call" => {
            let callee: syn::Ident = option.value()?.parse()?;
            let is_symbol = |it: &Attribute| {
                callee.unraw() == it.name
                    && matches!(it.presence, Presence::Required)
                    && it.wire.to_string().ends_with("Symbol")
            };
            if !op.attributes.iter().any(is_symbol) {
                return refuse(
                    &callee,
                    format!("a call needs the parameter `{callee}: Symbol`"),
                );
            }
            op.traits.push("EFFECTS");
            let name = callee.unraw().to_string();
            quote!(Call(#name))
        }
        "return_like" => {
            require(
                op.results.is_empty() && op.successors.is_empty(),
                "a return has no results and no successors",
            )?;
            op.traits.extend(["TERMINATOR", "PURE"]);
            quote!(Return)
        }
        "loop_like" => {
            let body: syn::Ident = option.value()?.parse()?;
            if !matches!(&op.regions[..], [only] if body.unraw() == only.name) {
                return refuse(
                    &body,
                    format!("a loop has one region, and this one needs `{body}: Region`"),
                );
            }
            quote!(Loop)
        }
        "region_branch" => {
            require(
                !op.regions.is_empty(),
                "this op has no `Region` to branch to",
            )?;
            quote!(Choice)
        }
        _ => return Ok(false),
    };
    let is_first = !op.has_hook("control") && op.successors.is_empty();
    require(
        is_first,
        "an op is only one of a function, a call, a return, a loop, a `region_branch` and a branch",
    )?;
    op.hooks
        .push(("control", quote!(__dialect::Control::#control)));
    Ok(true)
}

/// Adds what the parameters imply, and checks that the options agree.
pub fn finish(op: &mut Described) -> syn::Result<()> {
    let is_choice = op
        .hooks
        .iter()
        .any(|(name, code)| *name == "control" && code.to_string().ends_with("Choice"));
    // Stock passes add operands to any branch that they understand, so each successor must take some.
    let is_branch =
        !op.successors.is_empty() && op.successors.iter().all(|(_, group)| group.is_some());
    if op.has_hook("chooses") && !is_branch && !is_choice {
        return refuse(
            &op.ident,
            "`chooses` needs the option `region_branch`, or successors that are all `Successor<Vec<Value>>`",
        );
    }
    if op.has_hook("control") && op.traits.contains(&"NO_TERMINATOR") {
        return refuse(
            &op.ident,
            "stock passes follow this op through its terminators, so it cannot have `no_terminator`",
        );
    }
    if !op.successors.is_empty() {
        op.traits.push("TERMINATOR");
    }
    if is_branch {
        op.hooks
            .push(("control", quote!(__dialect::Control::Branch)));
    }
    let accesses = !op.reads.is_empty() || !op.writes.is_empty();
    let [is_pure, has_effects, allocates] =
        ["PURE", "EFFECTS", "ALLOCATES"].map(|it| op.traits.contains(&it));
    if is_pure && (has_effects || accesses || allocates) || has_effects && accesses {
        return refuse(
            &op.ident,
            "an op is `pure`, or has any `effects` as a call does, or lists what it `reads` and `writes`; choose one",
        );
    }
    Ok(())
}

/// The group of operands that is called `name`.
pub fn operand(op: &Described, name: &syn::Ident) -> syn::Result<usize> {
    let group = op
        .operands
        .iter()
        .position(|port| name.unraw() == port.name);
    group.map_or_else(
        || refuse(name, format!("the op has no operand `{name}`")),
        Ok,
    )
}

/// Gives a function the attributes that `func.func` has, unless it declares them.
fn add_signature(op: &mut Described) {
    let support = crate::support::path();
    let (text, any) = (
        quote!(::std::string::String),
        quote!(#support::ir::Attribute<'f>),
    );
    for (name, of, presence) in [
        ("sym_name", &text, Presence::Required),
        (
            "function_type",
            &quote!(#support::ir::TypeRef<'f>),
            Presence::Required,
        ),
        ("sym_visibility", &text, Presence::Optional),
        ("no_inline", &any, Presence::Optional),
        ("arg_attrs", &any, Presence::Optional),
        ("res_attrs", &any, Presence::Optional),
    ] {
        if op.attributes.iter().all(|own| own.name != name) {
            let (name, value, wire) = (name.into(), of.to_token_stream(), of.to_token_stream());
            op.attributes.push(Attribute {
                name,
                value,
                wire,
                presence,
            });
        }
    }
}
