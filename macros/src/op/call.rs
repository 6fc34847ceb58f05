//! Parses what looks like a call: reductions, methods, padded reads, casts and other ops.

use super::expression::typed;
use super::source::Source;
use super::statement::bound_in;
use crate::syntax::{arguments, bare, identifier, refuse};
use opsmith_model::declaration::{
    Border, CallSyntax, Expression, Name, Reducer, Reduction, Sorting, Syntax,
};
use opsmith_model::{Element, Function};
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
        let mut values = self.expressions(&call.args)?;
        let is_local = path.segments.len() == 1;
        // `f32::exp(x)` is `x.exp()`, where `x` must be an `f32`.
        if let [owner, _] = Vec::from_iter(&path.segments)[..]
            && (Element::from_name(&owner.ident.to_string()).is_some()
                || self.generics.contains(&owner.ident))
            && let Some(function) = Function::from_name(&name.to_string())
            && let Some(first) = values.first_mut()
        {
            *first = Expression {
                origin: first.origin,
                ..typed(self.name(&owner.ident), first.clone()).into()
            };
            return Ok(self.node(Syntax::Apply(function, element, values), call));
        }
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
        let (mut patterns, mut fields) = (Vec::from_iter(&closure.inputs), Vec::new());
        let mut accumulator = None;
        if name == "fold" && patterns.len() > 1 {
            accumulator = Some(self.pattern(patterns.remove(0), &mut fields)?);
        }
        let indices = patterns.into_iter().map(|pattern| self.index(pattern));
        let indices = indices.collect::<syn::Result<Vec<_>>>()?;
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
            ("fold", [start]) if let Some(accumulator) = accumulator => {
                Reducer::Fold(self.expression(start)?, accumulator)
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
            body: bound_in(fields, self.expression(&closure.body)?),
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
        // A Rust constant has only a stand-in here, so it cannot be a dimension.
        let is_constant = values
            .last()
            .is_some_and(|last| self.constants.contains_key(&last.origin.0));
        if !is_constant && let Some(syntax) = on_tensor(&name, &receiver, &values) {
            return Ok(self.node(syntax, call));
        }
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
            _ if let "clamped" | "mirrored" | "wrapped" = &*name => refuse(
                &call.method,
                format!("subscripts go in a list; write `.{name}([i, j])`"),
            ),
            _ if let "sort" | "sort_descending" | "topk" = &*name => {
                let count = if name == "topk" { "count, " } else { "" };
                refuse(
                    &call.method,
                    format!("write `.{name}({count}dimension)`, where the dimension is a literal"),
                )
            }
            _ => refuse(
                &call.method,
                format!(
                    "unknown method `{name}`; for a function of your own, declare `#[op] fn {name}<T: Float>(x: T) -> T` and call `{name}(x)`"
                ),
            ),
        }
    }

    /// A part of a complex number or of a tuple, or one output of an op.
    pub fn field(&mut self, field: &syn::ExprField) -> syn::Result<Expression> {
        let mut base = self.expression(&field.base)?;
        match (&field.member, &mut *base.syntax) {
            (syn::Member::Unnamed(output), Syntax::Call(call)) => {
                call.output = Some(output.index as usize);
                Ok(base)
            }
            (syn::Member::Unnamed(position), _) => {
                Ok(self.node(Syntax::Field(base, position.index as usize), position))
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
                "unknown field; a complex number has `re` and `im`, and a tuple or a call of an op has `0`, `1`, ..",
            ),
        }
    }
}

/// A method of a whole tensor.
fn on_tensor(name: &str, tensor: &Expression, arguments: &[Expression]) -> Option<Syntax> {
    let (last, others) = arguments.split_last()?;
    let beyond = |border, subscripts: &[Expression]| {
        Syntax::Beyond(border, tensor.clone(), subscripts.to_vec())
    };
    Some(match (name, others, &*last.syntax) {
        ("clamped", [], Syntax::List(subscripts)) => beyond(Border::Clamped, subscripts),
        ("mirrored", [], Syntax::List(subscripts)) => beyond(Border::Mirrored, subscripts),
        ("wrapped", [], Syntax::List(subscripts)) => beyond(Border::Wrapped, subscripts),
        ("sort" | "sort_descending", [], &Syntax::Integer(dimension))
        | ("topk", [_], &Syntax::Integer(dimension)) => Syntax::Sort(Sorting {
            tensor: tensor.clone(),
            dimension,
            descending: name != "sort",
            count: others.first().cloned(),
        }),
        _ => return None,
    })
}
