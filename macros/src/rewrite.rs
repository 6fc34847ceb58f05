//! `#[rewrite]`: parse the arms of a `match`, check that each can fire, and expand them to rules.

mod branches;
mod cover;
mod expand;
mod pattern;
mod premises;

use crate::ignored;
use crate::syntax::{bare, documentation, expand_item, identifier, refuse};
use pattern::Pattern;
use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;

/// One arm.
struct Rule<'a> {
    /// Its `#[cfg]`s.
    conditions: Vec<&'a syn::Attribute>,
    /// Its `#[allow]`s and their kin.
    lints: Vec<&'a syn::Attribute>,
    written: &'a syn::Pat,
    /// Its pattern, with each `|` multiplied out.
    alternatives: Vec<Pattern>,
    guard: Option<&'a syn::Expr>,
    body: &'a syn::Expr,
    /// The expression of its `Premises`.
    premises: TokenStream,
}

struct RuleSet<'a> {
    op: &'a syn::PatType,
    builder: Option<&'a syn::Ident>,
    /// The items before the `match`.
    items: &'a [syn::Stmt],
    rules: Vec<Rule<'a>>,
}

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_item(item, "`#[rewrite]` goes on a function", |function| {
        expand_function(arguments, function)
    })
}

fn expand_function(arguments: TokenStream, function: syn::ItemFn) -> TokenStream {
    let (support, name, doc) = (
        crate::support::path(),
        function.sig.ident.unraw().to_string(),
        documentation(&function.attrs),
    );
    let parsed = if arguments.is_empty() {
        parse(&function)
    } else {
        refuse(arguments, "`#[rewrite]` takes no options")
    };
    // The function is made even for rules with a mistake, so that its uses add no more errors.
    let expanded = parsed.and_then(|set| {
        cover::check(&set.rules)?;
        Ok(expand::rules(&set))
    });
    let ((items, rules), error) = match expanded {
        Ok(rules) => (rules, None),
        Err(error) => (
            (stub(&function.block), quote!([])),
            Some(error.into_compile_error()),
        ),
    };
    let syn::ItemFn {
        attrs,
        vis,
        sig:
            syn::Signature {
                ident,
                inputs,
                output,
                ..
            },
        ..
    } = &function;
    // The types are only what the reader expects to see, but their imports count as used.
    let types = inputs.iter().filter_map(|input| {
        if let syn::FnArg::Typed(typed) = input {
            Some(&typed.ty)
        } else {
            None
        }
    });
    let result = if let syn::ReturnType::Type(_, of) = output {
        Some(of)
    } else {
        None
    };
    let types = types.chain(result);
    quote! {
        #error
        #(#attrs)*
        #[must_use]
        #vis fn #ident() -> #support::rewrite::RuleSet {
            #[allow(unused_imports)]
            use #support::{self as __opsmith, rewrite as __rewrite};
            #[allow(unused_imports)]
            use __rewrite::{Comparable as _, Part as _, Unlike as _};
            #(let _: ::std::marker::PhantomData<#types>;)*
            #items
            static SET: ::std::sync::LazyLock<__rewrite::RuleSet> = ::std::sync::LazyLock::new(|| __rewrite::RuleSet::new(#name, #doc, #rules));
            ::std::clone::Clone::clone(&*SET)
        }
    }
}

/// The items of `body`, and a use of each module that it names, so that its import gets no warning.
fn stub(body: &syn::Block) -> TokenStream {
    fn modules(tokens: TokenStream) -> Vec<syn::Ident> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let is_joined = |position: usize| matches!(tokens.get(position), Some(TokenTree::Punct(colon)) if colon.as_char() == ':' && colon.spacing() == Spacing::Joint);
        let named = |(position, token): (usize, &TokenTree)| match token {
            TokenTree::Group(group) => modules(group.stream()),
            TokenTree::Ident(name)
                if is_joined(position + 1) && !is_joined(position.wrapping_sub(2)) =>
            {
                let is_method = matches!(tokens.get(position + 3), Some(TokenTree::Punct(_)));
                syn::parse2(name.to_token_stream())
                    .into_iter()
                    .filter(|_| !is_method)
                    .collect()
            }
            _ => Vec::new(),
        };
        tokens.iter().enumerate().flat_map(named).collect()
    }
    let (items, others): (Vec<_>, Vec<_>) = body
        .stmts
        .iter()
        .partition(|statement| matches!(statement, syn::Stmt::Item(_)));
    let modules = modules(quote!(#(#others)*));
    quote! {
        #(#items)*
        #(#[allow(unused_imports)] use #modules as _;)*
    }
}

fn mentions(tokens: TokenStream, is_wanted: &impl Fn(&syn::Ident) -> bool) -> Option<syn::Ident> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(ident) => is_wanted(&ident).then_some(ident),
        TokenTree::Group(group) => mentions(group.stream(), is_wanted),
        _ => None,
    })
}

/// `tokens`, less each name that is only asked for a fact, as `f` is in `f.fact(x)`.
fn without_facts(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let keep = |position: usize| match &tokens[position..] {
        [
            TokenTree::Ident(_),
            TokenTree::Punct(dot),
            TokenTree::Ident(method),
            ..,
        ] if dot.as_char() == '.' && method == "fact" => TokenStream::new(),
        [TokenTree::Group(group), ..] => without_facts(group.stream()),
        rest => rest[0].to_token_stream(),
    };
    (0..tokens.len()).map(keep).collect()
}

fn parse(function: &syn::ItemFn) -> syn::Result<RuleSet<'_>> {
    fn named(input: &syn::FnArg) -> Option<(&syn::PatType, &syn::Ident)> {
        match input {
            syn::FnArg::Typed(typed) if let syn::Pat::Ident(name) = &*typed.pat => {
                Some((typed, &name.ident))
            }
            _ => None,
        }
    }
    ignored::qualifier(&function.sig, "a rule set is a list of rules")?;
    ignored::attributes(
        &function.sig,
        VisitMut::visit_signature_mut,
        "the signature of a rule set",
    )?;
    let parameters: Option<Vec<_>> = function.sig.inputs.iter().map(named).collect();
    let (op, subject, builder) = match parameters
        .as_deref()
        .filter(|_| function.sig.generics.params.is_empty())
    {
        Some(&[(op, subject)]) => (op, subject, None),
        Some(&[(op, subject), (_, builder)]) => (op, subject, Some(builder)),
        _ => {
            return refuse(
                &function.sig,
                "a rule set takes `(op: Op)`, or `(op: Op, f: &Builder)` to build in blocks",
            );
        }
    };
    let remedy = format!(
        "the body of a rule set is `match {subject} {{ .. }}`; put other code in a guard or a helper"
    );
    let [items @ .., syn::Stmt::Expr(last, _)] = &function.block.stmts[..] else {
        return refuse(&function.block, remedy);
    };
    if let Some(other) = items
        .iter()
        .find(|statement| !matches!(statement, syn::Stmt::Item(_)))
    {
        return refuse(other, remedy);
    }
    let syn::Expr::Match(choice) = bare(last) else {
        return refuse(last, remedy);
    };
    if identifier(&choice.expr) != Some(subject) {
        return refuse(&choice.expr, remedy);
    }
    if let Some(attribute) = choice.attrs.iter().find(|each| !ignored::is_remark(each)) {
        return refuse(
            attribute,
            "put this attribute on the function, or on each rule",
        );
    }
    let mut rules = Vec::new();
    for arm in &choice.arms {
        let (written, guard) = match &arm.pat {
            syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            plain => (plain, None),
        };
        let is_known = |each: &&syn::Attribute| {
            each.path().is_ident("cfg")
                || each.path().is_ident("assume")
                || ignored::is_remark(each)
        };
        if let Some(attribute) = arm.attrs.iter().find(|each| !is_known(each)) {
            return refuse(
                attribute,
                "unknown attribute; a rule takes only `#[cfg(..)]`, `#[assume(..)]` and the levels of lints, and rules are tried in the order of their arms",
            );
        }
        ignored::attributes(written, VisitMut::visit_pat_mut, "a pattern")?;
        let is_builder = |ident: &syn::Ident| Some(ident) == builder;
        if let Some(name) = mentions(written.to_token_stream(), &is_builder) {
            return refuse(
                &name,
                format!("`{name}` is the builder; choose another name"),
            );
        }
        if let Some(name) = mentions(without_facts(guard.to_token_stream()), &is_builder) {
            return refuse(
                &name,
                format!(
                    "a guard can only read the IR; use `{name}` on the right side, and `decline()` there if the rule does not apply"
                ),
            );
        }
        rules.push(Rule {
            conditions: arm
                .attrs
                .iter()
                .filter(|attribute| attribute.path().is_ident("cfg"))
                .collect(),
            lints: arm
                .attrs
                .iter()
                .filter(|each| ignored::is_lint(each))
                .collect(),
            written,
            alternatives: pattern::parse_root(written)?,
            guard,
            body: &arm.body,
            premises: premises::read(arm, written, guard)?,
        });
    }
    Ok(RuleSet {
        op,
        builder,
        items,
        rules,
    })
}
