//! Reads what a proof needs of an arm: its `#[assume(..)]`, its numbers, and the names that it looks into.

use super::expand::text;
use super::mentions;
use crate::syntax::{bare, identifier, refuse};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Lit, UnOp};

const FORMS: &str = "an assumption is `real`, a comparison of a matched value with another or with a number, or a test such as `x.is_finite()` or `!x.is_nan()`";

/// The methods of a value that do not ask what has made it.
const SHALLOW_METHODS: [&str; 4] = ["has_one_use", "type_ref", "element", "shape"];

pub fn read(arm: &syn::Arm, pattern: &syn::Pat, guard: Option<&Expr>) -> syn::Result<TokenStream> {
    let (mut is_real, mut assumptions) = (false, Vec::new());
    for attribute in arm.attrs.iter().filter(|it| it.path().is_ident("assume")) {
        let conditions =
            attribute.parse_args_with(Punctuated::<Expr, syn::Token![,]>::parse_terminated)?;
        if conditions.is_empty() {
            return refuse(attribute, FORMS);
        }
        for condition in &conditions {
            match identifier(condition) {
                Some(word) if word == "real" => is_real = true,
                _ => assumptions.push(assumption(condition, pattern)?),
            }
        }
    }
    let mut inspected = Inspected::default();
    for code in guard
        .into_iter()
        .chain(Some(&*arm.body).filter(|it| identifier(it).is_none()))
    {
        inspected.visit_expr_mut(&mut code.clone());
    }
    inspected.0.retain(|name| is_bound(name, pattern));
    let (inspected, numbers) = (
        inspected.0.iter().map(|it| it.unraw().to_string()),
        numbers(arm.to_token_stream()),
    );
    Ok(quote!(__rewrite::Premises {
        is_real: #is_real,
        assumptions: &[#(#assumptions),*],
        numbers: &[#(#numbers),*],
        inspected: ::std::option::Option::Some(&[#(#inspected),*]),
    }))
}

fn is_bound(name: &syn::Ident, pattern: &syn::Pat) -> bool {
    mentions(pattern.to_token_stream(), &|it| it == name).is_some()
}

fn assumption(condition: &Expr, pattern: &syn::Pat) -> syn::Result<TokenStream> {
    let (is_negated, inner) = match bare(condition) {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => (true, bare(&unary.expr)),
        other => (false, other),
    };
    let (test, sides) = match inner {
        Expr::Binary(binary) => (comparison(binary.op), vec![&*binary.left, &*binary.right]),
        Expr::MethodCall(call) if call.args.is_empty() => {
            let tests = [
                ("is_nan", "IsNan"),
                ("is_finite", "IsFinite"),
                ("is_infinite", "IsInfinite"),
                ("is_normal", "IsNormal"),
            ];
            (
                tests.iter().find(|it| call.method == it.0).map(|it| it.1),
                vec![&*call.receiver],
            )
        }
        _ => (None, Vec::new()),
    };
    let Some(test) = test.filter(|_| sides.iter().any(|it| identifier(it).is_some())) else {
        return refuse(condition, FORMS);
    };
    let sides = sides
        .into_iter()
        .map(|it| side(it, pattern))
        .collect::<syn::Result<Vec<_>>>()?;
    let (text, test) = (text(condition).replace("- ", "-"), format_ident!("{test}"));
    Ok(quote!(__rewrite::Assumption {
        text: #text,
        test: __opsmith::model::Function::#test,
        is_negated: #is_negated,
        sides: &[#(#sides),*],
    }))
}

fn comparison(operator: BinOp) -> Option<&'static str> {
    Some(match operator {
        BinOp::Eq(_) => "Eq",
        BinOp::Ne(_) => "Ne",
        BinOp::Lt(_) => "Lt",
        BinOp::Le(_) => "Le",
        BinOp::Gt(_) => "Gt",
        BinOp::Ge(_) => "Ge",
        _ => return None,
    })
}

fn side(side: &Expr, pattern: &syn::Pat) -> syn::Result<TokenStream> {
    let (is_negative, inner) = match bare(side) {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => (true, bare(&unary.expr)),
        other => (false, other),
    };
    match (inner, identifier(side)) {
        (_, Some(name)) if is_bound(name, pattern) => {
            let name = name.unraw().to_string();
            Ok(quote!(__rewrite::Side::Name(#name)))
        }
        (_, Some(name)) => refuse(name, format!("the pattern does not bind `{name}`")),
        (Expr::Lit(literal), _) if let Some(number) = number(&literal.lit, is_negative) => {
            Ok(quote!(__rewrite::Side::Number(#number)))
        }
        _ => refuse(side, FORMS),
    }
}

fn number(literal: &Lit, is_negative: bool) -> Option<TokenStream> {
    let sign = is_negative.then(|| quote!(-));
    match literal {
        Lit::Int(whole) => whole
            .base10_parse::<i128>()
            .ok()
            .map(|it| quote!(__opsmith::model::Constant::Integer(#sign #it))),
        Lit::Float(float) => {
            let value = float
                .base10_parse::<f64>()
                .ok()
                .filter(|it| it.is_finite())?;
            Some(quote!(__opsmith::model::Constant::Float(#sign #value)))
        }
        _ => None,
    }
}

fn numbers(tokens: TokenStream) -> Vec<TokenStream> {
    let each = |token| match token {
        TokenTree::Group(group) => numbers(group.stream()),
        TokenTree::Literal(literal) => Vec::from_iter(number(&Lit::new(literal), false)),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(each).collect()
}

/// The names that are more than an argument of a constructor such as `arith::addi`.
#[derive(Default)]
struct Inspected(BTreeSet<syn::Ident>);

impl VisitMut for Inspected {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Call(call) if matches!(&*call.func, Expr::Path(op) if op.path.segments.len() > 1) => {
                for argument in call.args.iter_mut().filter(|it| identifier(it).is_none()) {
                    self.visit_expr_mut(argument);
                }
            }
            Expr::MethodCall(call)
                if identifier(&call.receiver).is_some()
                    && SHALLOW_METHODS.iter().any(|it| call.method == it) => {}
            _ => {
                self.0.extend(identifier(expression).cloned());
                visit_mut::visit_expr_mut(self, expression);
            }
        }
    }
}
