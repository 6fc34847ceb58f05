//! Lets the branches of a right side have different types, by making each a leaf of a tree of `Branch`es.

use crate::syntax::{bare, identifier};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Stmt};

/// `body`, if it ends in an `if` with an `else` or in a `match`, with one type for all branches.
pub fn unite(body: &Expr) -> Option<Expr> {
    let mut body = body.clone();
    let choice = ending(&mut body);
    unite_choice(choice).then_some(body)
}

/// The expression that gives `expression` its value, inside any braces and parentheses.
fn ending(expression: &mut Expr) -> &mut Expr {
    let has_inner = match &*expression {
        Expr::Block(inner) => {
            inner.label.is_none() && matches!(inner.block.stmts.last(), Some(Stmt::Expr(_, None)))
        }
        other => matches!(other, Expr::Paren(_) | Expr::Group(_)),
    };
    if !has_inner {
        return expression;
    }
    match expression {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            ending(expr)
        }
        Expr::Block(inner) => match inner.block.stmts.last_mut() {
            Some(Stmt::Expr(last, _)) => ending(last),
            _ => unreachable!("the block ends in an expression"),
        },
        _ => unreachable!("no other expression has an inner one"),
    }
}

/// Returns whether `choice` has branches.
fn unite_choice(choice: &mut Expr) -> bool {
    let count = match choice {
        Expr::If(syn::ExprIf {
            then_branch,
            else_branch: Some((_, otherwise)),
            ..
        }) => {
            let then = Expr::Block(syn::ExprBlock {
                attrs: Vec::new(),
                label: None,
                block: then_branch.clone(),
            });
            let (then, other) = (leaf(then, 0, 2), leaf((**otherwise).clone(), 1, 2));
            then_branch.stmts = vec![Stmt::Expr(Expr::Verbatim(then), None)];
            **otherwise = Expr::Block(syn::ExprBlock {
                attrs: Vec::new(),
                label: None,
                block: syn::Block {
                    brace_token: then_branch.brace_token,
                    stmts: vec![Stmt::Expr(Expr::Verbatim(other), None)],
                },
            });
            2
        }
        Expr::Match(syn::ExprMatch { arms, .. }) if !arms.is_empty() => {
            let count = arms.len();
            for (position, arm) in arms.iter_mut().enumerate() {
                *arm.body = Expr::Verbatim(leaf((*arm.body).clone(), position, count));
                arm.comma.get_or_insert_default();
            }
            count
        }
        _ => return false,
    };
    *choice = Expr::Verbatim(merged(choice.to_token_stream(), count));
    true
}

/// `branch` as leaf `position` of `count`.
fn leaf(mut branch: Expr, position: usize, count: usize) -> TokenStream {
    let last = ending(&mut branch);
    match refusal(last) {
        Some(error) => *last = Expr::Verbatim(quote_spanned!(last.span()=> return #error)),
        None => drop(unite_choice(last)),
    }
    placed(branch.into_token_stream(), position, count)
}

/// The `Err` that `branch` stands for, if it plainly gives no value. Nothing would tell its type.
fn refusal(branch: &Expr) -> Option<TokenStream> {
    match bare(branch) {
        Expr::Call(call) => {
            let Expr::Path(function) = &*call.func else {
                return None;
            };
            let name = function.path.segments.last()?;
            let refuses = name.ident == "Err" || name.ident == "decline" && call.args.is_empty();
            (refuses && name.arguments.is_none()).then(|| call.to_token_stream())
        }
        other => (identifier(other)? == "None").then(|| quote!(__rewrite::decline())),
    }
}

fn placed(value: TokenStream, position: usize, count: usize) -> TokenStream {
    let half = count / 2;
    if count == 1 {
        value
    } else if position < half {
        let inner = placed(value, position, half);
        quote!(__rewrite::Branch::First(#inner))
    } else {
        let inner = placed(value, position - half, count - half);
        quote!(__rewrite::Branch::Second(#inner))
    }
}

/// `tree`, which has `count` leaves, with the branches of equal types merged from the leaves up.
fn merged(tree: TokenStream, count: usize) -> TokenStream {
    if count == 1 {
        return tree;
    }
    let taken = syn::Ident::new("taken", Span::mixed_site());
    let [first, second] = [count / 2, count - count / 2].map(|part| merged(quote!(#taken), part));
    quote!({
        let #taken = #tree;
        let #taken = match #taken {
            __rewrite::Branch::First(#taken) => __rewrite::Branch::First(#first),
            __rewrite::Branch::Second(#taken) => __rewrite::Branch::Second(#second),
        };
        #taken.merged()
    })
}
