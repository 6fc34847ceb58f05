//! Parses the statements of a formula.

use super::expression::operator;
use super::source::Source;
use crate::syntax::{bare, identifier, refuse};
use opsmith_model::declaration::{Expression, Name, Statement, Syntax};
use opsmith_model::{Declaration, Function};
use syn::{Expr, Stmt};

/// The compound assignments that Rust has no operator for.
fn accumulation(method: &syn::Ident) -> Option<Function> {
    use Function::{Max, MaxUnsigned, Min, MinUnsigned};
    Function::from_name(method.to_string().strip_suffix("_assign")?)
        .filter(|function| matches!(function, Max | Min | MaxUnsigned | MinUnsigned))
}

impl Source {
    pub fn body(&mut self, item: &syn::ItemFn, declaration: &mut Declaration) -> syn::Result<()> {
        if let syn::ReturnType::Type(_, of) = &item.sig.output {
            declaration.returns = Some((self.element(of)?, self.block(&item.block)?));
            return Ok(());
        }
        declaration.statements = item
            .block
            .stmts
            .iter()
            .map(|statement| self.statement(statement))
            .collect::<syn::Result<_>>()?;
        Ok(())
    }

    fn statement(&mut self, statement: &Stmt) -> syn::Result<Statement> {
        let (left, operator, right) = match statement {
            Stmt::Local(local) => {
                return self
                    .local(local)
                    .map(|(name, value)| Statement::Let(name, value));
            }
            Stmt::Expr(Expr::Assign(assign), _) => (&*assign.left, None, &*assign.right),
            Stmt::Expr(Expr::Binary(binary), _)
                if let Some((function, true)) = operator(&binary.op) =>
            {
                (&*binary.left, Some(function), &*binary.right)
            }
            Stmt::Expr(Expr::MethodCall(call), _)
                if let Some(function) = accumulation(&call.method)
                    && call.args.len() == 1 =>
            {
                (&*call.receiver, Some(function), &call.args[0])
            }
            Stmt::Expr(Expr::ForLoop(each), _) => {
                return refuse(
                    each.for_token,
                    "a formula has no loops; an assignment runs over its indices, and `sum(|k| ..)` over `k`",
                );
            }
            Stmt::Expr(Expr::If(branch), _) => {
                return refuse(
                    branch.if_token,
                    "a statement cannot be conditional; write `y[[i]] = if .. { .. } else { .. }`",
                );
            }
            _ => {
                return refuse(
                    statement,
                    "expected an assignment such as `y[[i]] = ..`, or a `let`",
                );
            }
        };
        match bare(left) {
            Expr::Index(place) if let Some(target) = identifier(&place.expr) => {
                Ok(Statement::Assign {
                    target: self.name(target),
                    indices: self.subscripts(&place.index)?,
                    operator,
                    value: self.expression(right)?,
                })
            }
            _ => refuse(
                left,
                "the left side needs its indices, as in `y[[i]]`, or `y[[]]` if it has no dimensions",
            ),
        }
    }

    fn local(&mut self, local: &syn::Local) -> syn::Result<(Name, Expression)> {
        match (&local.pat, &local.init) {
            (
                syn::Pat::Ident(syn::PatIdent {
                    mutability: Some(token),
                    ..
                }),
                _,
            ) => refuse(token, "a `let` cannot change; to accumulate, use `fold`"),
            (
                syn::Pat::Ident(name),
                Some(syn::LocalInit {
                    expr,
                    diverge: None,
                    ..
                }),
            ) => Ok((self.name(&name.ident), self.expression(expr)?)),
            (syn::Pat::Type(typed), _) => refuse(
                &typed.ty,
                "a `let` takes the type of its value; convert the value with `as`",
            ),
            _ => refuse(local, "expected `let name = value;`"),
        }
    }

    /// Any number of `let`s, then a value.
    pub fn block(&mut self, block: &syn::Block) -> syn::Result<Expression> {
        let [locals @ .., Stmt::Expr(value, None)] = &block.stmts[..] else {
            return refuse(
                block,
                "this block needs to end with a value, with no `;` after it",
            );
        };
        let mut bindings = Vec::new();
        for statement in locals {
            let Stmt::Local(local) = statement else {
                return refuse(statement, "only `let` can come before the value of a block");
            };
            bindings.push(self.local(local)?);
        }
        let value = self.expression(value)?;
        let bind = |body: Expression, (name, value)| Expression {
            origin: body.origin,
            syntax: Box::new(Syntax::Let(name, value, body)),
        };
        Ok(bindings.into_iter().rev().fold(value, bind))
    }
}
