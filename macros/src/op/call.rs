//! Parses what looks like a call: reductions, methods, padded reads, casts and other ops.

use super::source::Source;
use crate::syntax::{arguments, bare, identifier, refuse};
use opsmith_model::Function;
use opsmith_model::declaration::{CallSyntax, Expression, Name, Reducer, Reduction, Syntax};
use syn::{Expr, Pat};

impl Source {
    pub fn call(&mut self, call: &syn::ExprCall) -> syn::Result<Expression> {
        let Expr::Path(syn::ExprPath { path, .. }) = bare(&call.func) else {
            return refuse(
                &call.func,
                "only an op, a helper or a reduction can be called",
            );
        };
        let last = &path.segments[path.segments.len() - 1];
        let name = &last.ident;
        if let Some(Expr::Closure(closure)) = call.args.last().map(bare) {
            let leading: Vec<_> = call.args.iter().take(call.args.len() - 1).collect();
            let reduction = self.reduction(name, &leading, closure)?;
            return Ok(self.node(Syntax::Reduce(reduction), name));
        }
        let element = match arguments(last)[..] {
            [] => None,
            [syn::GenericArgument::Type(of)] => Some(self.element(of)?),
            _ => return refuse(&last.arguments, "a cast takes one type"),
        };
        let values = self.expressions(&call.args)?;
        let is_local = path.segments.len() == 1;
        let syntax = match Function::from_name(&name.to_string()).filter(|_| is_local) {
            _ if is_local && (self.attribute(name).is_some() || self.operands.contains(name)) => {
                Syntax::Invoke(self.name(name), element, values)
            }
            Some(function) if function.is_cast() && element.is_none() => {
                return refuse(
                    name,
                    format!("a cast needs its type: write `{name}::<T>(..)`"),
                );
            }
            Some(function) if function.is_cast() || function == Function::Complex => {
                Syntax::Apply(function, element, values)
            }
            Some(Function::Max | Function::Min) if values.len() != 1 => {
                return refuse(
                    name,
                    format!(
                        "write `a.{name}(b)` for two values, or `{name}(|k| ..)` for a reduction"
                    ),
                );
            }
            _ if is_local && name == "sum" => {
                return refuse(name, "a reduction binds its index: write `sum(|k| ..)`");
            }
            // A name or a call may be a tensor, for an op of the same name.
            Some(function)
                if values.first().is_some_and(|first| {
                    !matches!(*first.syntax, Syntax::Name(_) | Syntax::Call(_))
                }) =>
            {
                let others = if function.arity() > 1 { ".." } else { "" };
                return refuse(
                    name,
                    format!(
                        "`{name}` is a method: write `x.{name}({others})`, or `self::{name}(..)` for a helper of your own"
                    ),
                );
            }
            _ if is_local && self.op.as_ref() == Some(name) => {
                return refuse(
                    name,
                    "a formula cannot call itself; to repeat a step, use `fold`",
                );
            }
            _ if element.is_some() => {
                return refuse(
                    &last.arguments,
                    "an op takes its types from its operands; remove these",
                );
            }
            _ => {
                let name = self.name(name);
                self.callees.insert(name.origin.0, path.clone());
                Syntax::Call(CallSyntax {
                    name,
                    callee: None,
                    arguments: values,
                    options: Vec::new(),
                    output: None,
                })
            }
        };
        Ok(self.node(syntax, call))
    }

    fn reduction(
        &mut self,
        name: &syn::Ident,
        leading: &[&Expr],
        closure: &syn::ExprClosure,
    ) -> syn::Result<Reduction> {
        let (mut ranges, mut others) = (Vec::new(), Vec::new());
        for &argument in leading {
            match bare(argument) {
                Expr::Range(range) => ranges.push(self.range(range)?),
                other => others.push(other),
            }
        }
        let mut indices = closure
            .inputs
            .iter()
            .map(|pattern| self.index(pattern))
            .collect::<syn::Result<Vec<_>>>()?;
        let reducer = match (name.to_string().as_str(), &others[..]) {
            ("sum", []) => Reducer::With(Function::Add),
            ("product", []) => Reducer::With(Function::Mul),
            ("max", []) => Reducer::With(Function::Max),
            ("min", []) => Reducer::With(Function::Min),
            ("max_unsigned", []) => Reducer::With(Function::MaxUnsigned),
            ("min_unsigned", []) => Reducer::With(Function::MinUnsigned),
            ("any", []) => Reducer::Any,
            ("all", []) => Reducer::All,
            ("argmax", []) => Reducer::ArgMax,
            ("argmin", []) => Reducer::ArgMin,
            ("reduce", [function]) if let Some(function) = identifier(function) => {
                Reducer::Attribute(self.name(function))
            }
            ("reduce", _) => {
                return refuse(
                    name,
                    "write `reduce(f, |k| ..)`, where `f` is a `BinaryFn` attribute",
                );
            }
            ("fold", [start]) if indices.len() > 1 => {
                Reducer::Fold(self.expression(start)?, indices.remove(0))
            }
            ("fold", _) => return refuse(name, "write `fold(start, |accumulator, k| ..)`"),
            (
                "sum" | "product" | "max" | "min" | "any" | "all" | "argmax" | "argmin",
                [other, ..],
            ) => return refuse(other, "expected a range, such as `0..window`"),
            _ => {
                return refuse(
                    name,
                    "unknown reduction; use `sum`, `product`, `max`, `min`, `any`, `all`, `argmax`, `argmin`, `reduce` or `fold`",
                );
            }
        };
        Ok(Reduction {
            reducer,
            ranges,
            indices,
            body: self.expression(&closure.body)?,
        })
    }

    fn range(&mut self, range: &syn::ExprRange) -> syn::Result<(Expression, Expression)> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return refuse(range, "a range needs both ends, as in `0..window`");
        };
        let (start, mut end) = (self.expression(start)?, self.expression(end)?);
        if matches!(range.limits, syn::RangeLimits::Closed(_)) {
            end = Expression {
                origin: end.origin,
                ..end + 1
            };
        }
        Ok((start, end))
    }

    fn index(&mut self, pattern: &Pat) -> syn::Result<Name> {
        match pattern {
            Pat::Ident(name) => Ok(self.name(&name.ident)),
            Pat::Rest(_) => Ok(Name {
                text: "..".into(),
                origin: self.origin(pattern),
            }),
            Pat::Wild(_) => Ok(Name {
                text: "_".into(),
                origin: self.origin(pattern),
            }),
            _ => refuse(
                pattern,
                "an index is a plain name; for several, write `|i, j|`",
            ),
        }
    }

    pub fn method(&mut self, call: &syn::ExprMethodCall) -> syn::Result<Expression> {
        let name = call.method.to_string();
        if let Some(types) = &call.turbofish {
            return refuse(
                types,
                "a method takes its types from its arguments; convert with `as`",
            );
        }
        let mut values = self.expressions(&call.args)?;
        if let Expr::MethodCall(get) = bare(&call.receiver)
            && let (true, Some(list), 1) = (get.method == "get", get.args.first(), get.args.len())
            && matches!(
                (name.as_str(), values.len()),
                ("unwrap", 0) | ("unwrap_or", 1)
            )
        {
            let read = Syntax::Get(
                self.expression(&get.receiver)?,
                self.subscripts(list)?,
                values.pop(),
            );
            return Ok(self.node(read, call));
        }
        let mut receiver = self.expression(&call.receiver)?;
        match (Function::from_name(&name), &mut *receiver.syntax) {
            (Some(function), _) => {
                values.insert(0, receiver);
                Ok(self.node(Syntax::Apply(function, None, values), &call.method))
            }
            _ if name == "get" => refuse(
                &call.method,
                "say what a read out of range gives: write `.get([..]).unwrap_or(..)`",
            ),
            (None, Syntax::Call(callee)) if values.len() == 1 => {
                callee
                    .options
                    .push((self.name(&call.method), values.remove(0)));
                Ok(receiver)
            }
            _ => refuse(
                &call.method,
                format!(
                    "unknown method `{name}`; for a function of your own, declare `#[op] fn {name}<T: Float>(x: T) -> T` and call `{name}(x)`"
                ),
            ),
        }
    }

    /// A part of a complex number, or one output of an op.
    pub fn field(&mut self, field: &syn::ExprField) -> syn::Result<Expression> {
        let mut base = self.expression(&field.base)?;
        match (&field.member, &mut *base.syntax) {
            (syn::Member::Unnamed(output), Syntax::Call(call)) => {
                call.output = Some(output.index as usize);
                Ok(base)
            }
            (syn::Member::Named(part), _) if part == "re" || part == "im" => {
                let function = if part == "re" {
                    Function::Re
                } else {
                    Function::Im
                };
                Ok(self.node(Syntax::Apply(function, None, vec![base]), part))
            }
            (member, _) => refuse(
                member,
                "unknown field; a complex number has `re` and `im`, and a call of an op has `0`, `1`, ..",
            ),
        }
    }
}
