//! Parses the statements of a formula.

use super::expression::operator;
use super::source::Source;
use crate::syntax::{bare, identifier, refuse, type_parts};
use opsmith_model::declaration::{DeclaredOperand, Expression, Name, Role, Statement, Syntax};
use opsmith_model::{Declaration, Function};
use quote::ToTokens;
use syn::{Expr, GenericArgument, Pat, Stmt};

/// What some `let`s bind, in order.
type Bindings = Vec<(Name, Expression)>;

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
        for statement in &item.block.stmts {
            let Stmt::Local(local) = statement else {
                declaration.statements.push(self.assignment(statement)?);
                continue;
            };
            if let (Pat::Type(typed), None) = (&local.pat, &local.init) {
                declaration.statements.push(self.temporary(typed)?);
                continue;
            }
            for (name, value) in self.local(local)? {
                declaration.statements.push(Statement::Let(name, value));
            }
        }
        Ok(())
    }

    /// `let name: Tensor<T, M, N>;`
    fn temporary(&mut self, typed: &syn::PatType) -> syn::Result<Statement> {
        let (Pat::Ident(name), Some((head, arguments))) = (&*typed.pat, type_parts(&typed.ty))
        else {
            return refuse(typed, "declare a temporary as `let name: Tensor<T, M, N>;`");
        };
        let (true, [GenericArgument::Type(element), sizes @ ..]) =
            (head == "Tensor", &arguments[..])
        else {
            return refuse(
                &typed.ty,
                "a temporary has a type such as `Tensor<T, M, N>`",
            );
        };
        let shape = sizes.iter().map(|size| self.size(size));
        Ok(Statement::Temporary(DeclaredOperand {
            shape: shape.collect::<syn::Result<_>>()?,
            name: self.name(&name.ident),
            role: Role::Output,
            element: Some(self.cast_target(element)?),
        }))
    }

    fn assignment(&mut self, statement: &Stmt) -> syn::Result<Statement> {
        let (left, operator, right) = match statement {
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

    fn local(&mut self, local: &syn::Local) -> syn::Result<Bindings> {
        let Some(syn::LocalInit {
            expr,
            diverge: None,
            ..
        }) = &local.init
        else {
            return refuse(local, "expected `let name = value;`");
        };
        let (value, mut bindings) = (self.expression(expr)?, Vec::new());
        // Each name takes one output of an op, as `pool(x, 2).1` does.
        if let (Pat::Tuple(names), Syntax::Call(call)) = (&local.pat, &*value.syntax)
            && call.output.is_none()
        {
            // The names come after all the calls, whose arguments they may hide.
            let mut named = Vec::new();
            for (output, pattern) in names.elems.iter().enumerate() {
                let (mut call, mut fields) = (call.clone(), Vec::new());
                call.output = Some(output);
                let name = self.pattern(pattern, &mut fields)?;
                let hidden = Name {
                    text: format!("{name} (output {output})"),
                    origin: name.origin,
                };
                named.push((name, self.node(Syntax::Name(hidden.text.clone()), pattern)));
                named.extend(fields);
                bindings.push((hidden, self.node(Syntax::Call(call), pattern)));
            }
            bindings.extend(named);
            return Ok(bindings);
        }
        let name = self.pattern(&local.pat, &mut bindings)?;
        bindings.insert(0, (name, value));
        Ok(bindings)
    }

    /// The name of all that `pattern` matches. Those of the fields of a tuple are added to `fields`.
    pub fn pattern(&mut self, pattern: &Pat, fields: &mut Bindings) -> syn::Result<Name> {
        // No name in Rust has this text, so it hides none.
        let whole = Name {
            text: pattern.to_token_stream().to_string(),
            origin: self.origin(pattern),
        };
        match pattern {
            Pat::Ident(syn::PatIdent {
                mutability: Some(token),
                ..
            }) => refuse(token, "a `let` cannot change; to accumulate, use `fold`"),
            Pat::Ident(name) => Ok(self.name(&name.ident)),
            Pat::Wild(_) => Ok(whole),
            Pat::Tuple(tuple) => {
                let arity = Syntax::Arity(whole.text.as_str().into(), tuple.elems.len());
                fields.push(("_".into(), self.node(arity, pattern)));
                for (position, part) in tuple.elems.iter().enumerate() {
                    let mut inner = Vec::new();
                    let field = Syntax::Field(whole.text.as_str().into(), position);
                    fields.push((self.pattern(part, &mut inner)?, self.node(field, part)));
                    fields.extend(inner);
                }
                Ok(whole)
            }
            Pat::Type(typed) => refuse(
                &typed.ty,
                "a `let` takes the type of its value; convert the value with `as`",
            ),
            _ => refuse(pattern, "expected a name, or a tuple of names"),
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
            bindings.extend(self.local(local)?);
        }
        Ok(bound_in(bindings, self.expression(value)?))
    }
}

/// `body`, with each of `bindings` as a `let` before it.
pub fn bound_in(bindings: Bindings, mut body: Expression) -> Expression {
    for (name, value) in bindings.into_iter().rev() {
        body = Expression {
            origin: body.origin,
            syntax: Box::new(Syntax::Let(name, value, body)),
        };
    }
    body
}
