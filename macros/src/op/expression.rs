//! Parses the expressions of a formula, apart from calls.

use super::signature::{function_kind, stand_in};
use super::source::Source;
use crate::syntax::{bare, identifier, refuse, type_parts};
use opsmith_model::declaration::{Expression, Name, Syntax};
use opsmith_model::{Function, Limit};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Lit, Pat};

/// The function of a binary operator, and whether the operator also assigns.
pub fn operator(token: &BinOp) -> Option<(Function, bool)> {
    let text = token.to_token_stream().to_string();
    let assigning = || Some((Function::from_name(text.strip_suffix('=')?)?, true));
    Function::from_name(&text)
        .map(|function| (function, false))
        .or_else(assigning)
}

/// `value`, which must have the type `element`. Choosing it over a value of that type says so.
pub fn typed(element: Name, value: Expression) -> Syntax {
    let other = Syntax::Apply(
        Function::Cast,
        Some(element),
        vec![Syntax::Integer(0).into()],
    );
    Syntax::If(Syntax::Bool(false).into(), other.into(), value)
}

impl Source {
    pub fn expression(&mut self, expression: &Expr) -> syn::Result<Expression> {
        let expression = bare(expression);
        let syntax = match expression {
            Expr::Lit(literal) => self.literal(&literal.lit, false)?,
            Expr::Path(path) => return self.path(&path.path),
            Expr::Block(block) => return self.block(&block.block),
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => return self.method(call),
            Expr::Field(field) => return self.field(field),
            Expr::Match(choice) => return self.choice(choice),
            Expr::Array(items) => Syntax::List(self.expressions(&items.elems)?),
            Expr::Tuple(parts) => Syntax::Tuple(self.expressions(&parts.elems)?),
            Expr::Range(syn::ExprRange {
                start: None,
                end: None,
                ..
            }) => Syntax::Rest,
            Expr::Unary(unary) => match (unary.op, &*unary.expr) {
                (syn::UnOp::Neg(_), Expr::Lit(literal)) => self.literal(&literal.lit, true)?,
                (syn::UnOp::Neg(_), value) => {
                    Syntax::Apply(Function::Neg, None, vec![self.expression(value)?])
                }
                (syn::UnOp::Not(_), value) => {
                    Syntax::Apply(Function::Not, None, vec![self.expression(value)?])
                }
                (token, _) => return refuse(token, "a formula has no references; remove the `*`"),
            },
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Cast(cast) => Syntax::Apply(
                Function::Cast,
                Some(self.cast_target(&cast.ty)?),
                vec![self.expression(&cast.expr)?],
            ),
            Expr::Index(index) => self.indexed(index)?,
            Expr::If(branch) => {
                let Some((_, otherwise)) = &branch.else_branch else {
                    return refuse(
                        branch.if_token,
                        "this `if` needs an `else`, since every element needs a value",
                    );
                };
                Syntax::If(
                    self.expression(&branch.cond)?,
                    self.block(&branch.then_branch)?,
                    self.expression(otherwise)?,
                )
            }
            Expr::Closure(closure) => {
                return refuse(
                    closure,
                    "a closure can stand only in a reduction: `sum`, `product`, `max`, `min`, `any`, `all`, `argmax`, `argmin`, `reduce` or `fold`",
                );
            }
            _ => return refuse(expression, "a formula cannot use this kind of expression"),
        };
        Ok(self.node(syntax, expression))
    }

    pub fn expressions<'a>(
        &mut self,
        expressions: impl IntoIterator<Item = &'a Expr>,
    ) -> syn::Result<Vec<Expression>> {
        expressions
            .into_iter()
            .map(|expression| self.expression(expression))
            .collect()
    }

    /// `x[[i, j]]`, `strides[0]` or `table[i][j]`.
    fn indexed(&mut self, index: &syn::ExprIndex) -> syn::Result<Syntax> {
        match (identifier(&index.expr), bare(&index.index)) {
            (
                Some(name),
                Expr::Lit(syn::ExprLit {
                    lit: Lit::Int(item),
                    ..
                }),
            ) => {
                return Ok(Syntax::Item(self.name(name), item.base10_parse()?));
            }
            (name, list)
                if matches!(list, Expr::Array(_))
                    || name.is_some_and(|name| self.operands.contains(name)) =>
            {
                return Ok(Syntax::Read(
                    self.expression(&index.expr)?,
                    self.subscripts(&index.index)?,
                ));
            }
            _ => {}
        }
        let (mut table, mut subscripts) = (bare(&index.expr), vec![&*index.index]);
        while let Expr::Index(outer) = table
            && !matches!(bare(&outer.index), Expr::Array(_))
        {
            subscripts.insert(0, &outer.index);
            table = bare(&outer.expr);
        }
        Ok(Syntax::Lookup(
            self.expression(table)?,
            self.expressions(subscripts)?,
        ))
    }

    /// The inner brackets of `x[[i, j]]`.
    pub fn subscripts(&mut self, list: &Expr) -> syn::Result<Vec<Expression>> {
        match bare(list) {
            Expr::Array(items) => self.expressions(&items.elems),
            _ => refuse(
                list,
                format!(
                    "subscripts go in a list; write `[{}]` here",
                    list.to_token_stream()
                ),
            ),
        }
    }

    fn literal(&mut self, literal: &Lit, negative: bool) -> syn::Result<Syntax> {
        let sign = if negative { -1 } else { 1 };
        let value = match literal {
            Lit::Bool(value) if !negative => Syntax::Bool(value.value),
            Lit::Int(value) => {
                // In a pattern, the sign is part of the literal.
                let number = value.base10_parse::<i128>().ok();
                match number.filter(|number| number.unsigned_abs() <= u64::MAX.into()) {
                    Some(number) => Syntax::Integer(number * i128::from(sign)),
                    None => {
                        return refuse(value, "no integer type holds this; write it as a float");
                    }
                }
            }
            Lit::Float(value) if value.base10_parse::<f64>()?.is_finite() => {
                Syntax::Float(value.base10_parse::<f64>()? * f64::from(sign))
            }
            _ => {
                return refuse(
                    literal,
                    "a literal in a formula is a finite number or a `bool`",
                );
            }
        };
        if literal.suffix().is_empty() {
            return Ok(value);
        }
        let element = Name {
            text: literal.suffix().into(),
            origin: self.origin(literal),
        };
        Ok(typed(element, self.node(value, literal)))
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> syn::Result<Syntax> {
        let (left, right) = (
            self.expression(&binary.left)?,
            self.expression(&binary.right)?,
        );
        let constant = |value| Expression::from(Syntax::Bool(value));
        // The right side runs only if it is needed, and the `&` checks that it is a `bool`.
        let boolean = |right| Expression::apply(Function::And, [constant(true), right]);
        Ok(match (binary.op, operator(&binary.op)) {
            (BinOp::And(_), _) => Syntax::If(left, boolean(right), constant(false)),
            (BinOp::Or(_), _) => Syntax::If(left, constant(true), boolean(right)),
            (_, Some((function, false))) => Syntax::Apply(function, None, vec![left, right]),
            (token, _) => return refuse(token, "an assignment is a statement, not a value"),
        })
    }

    /// A name, a constant of a type, an enum's variant, or a Rust constant.
    fn path(&mut self, path: &syn::Path) -> syn::Result<Expression> {
        let segments: Vec<_> = path.segments.iter().map(|segment| &segment.ident).collect();
        let [.., owner, last] = segments[..] else {
            return Ok(self.node(Syntax::Name(segments[0].unraw().to_string()), path));
        };
        if let (2, Some((_, limit))) = (
            segments.len(),
            Limit::NAMES.iter().find(|(name, _)| last == name),
        ) {
            let element = self.name(owner);
            return Ok(self.node(Syntax::Limit(element, *limit), path));
        }
        let is_enum = |attribute: &super::source::Attribute| {
            type_parts(&attribute.r#type).is_some_and(|(name, _)| name == owner)
        };
        let (stand_in, code) = match function_kind(&owner.to_string()) {
            Some(kind) => (Syntax::Attribute(stand_in(kind)), quote!(#path)),
            None if owner == "consts" => (Syntax::Float(0.5), quote!(#path)),
            None if self.attributes.iter().any(is_enum)
                || last.to_string().contains(char::is_lowercase) =>
            {
                (Syntax::Integer(1), quote!(#path as i64))
            }
            None => (Syntax::Integer(1), quote!(#path)),
        };
        let node = self.node(stand_in, path);
        self.constants.insert(node.origin.0, code);
        Ok(node)
    }

    /// A `match` becomes a chain of `if`s.
    fn choice(&mut self, choice: &syn::ExprMatch) -> syn::Result<Expression> {
        let arms: Vec<_> = choice.arms.iter().collect();
        let Some((last, earlier)) = arms.split_last() else {
            return refuse(choice, "a `match` needs an arm");
        };
        let subject = self.expression(&choice.expr)?;
        let mut tests = arms
            .iter()
            .map(|arm| self.test(&subject, &arm.pat))
            .collect::<syn::Result<Vec<_>>>()?;
        tests.pop();
        match identifier(&choice.expr).and_then(|name| self.attribute(name)) {
            Some(attribute) => {
                let (of, subject, patterns) = (
                    &attribute.r#type,
                    &choice.expr,
                    arms.iter().map(|arm| &arm.pat),
                );
                self.checks
                    .push(quote!(let _ = |#subject: #of| match #subject { #(#patterns => (),)* };));
            }
            None if matches!(last.pat, Pat::Wild(_)) => {}
            None => return refuse(&last.pat, "end this `match` with a `_` arm"),
        }
        let mut value = self.expression(&last.body)?;
        for (arm, test) in earlier.iter().zip(tests).rev() {
            let then = self.expression(&arm.body)?;
            value = self.node(Syntax::If(test, then, value), &arm.body);
        }
        Ok(value)
    }

    fn test(&mut self, subject: &Expression, pattern: &Pat) -> syn::Result<Expression> {
        let expected = match pattern {
            Pat::Wild(_) => return Ok(Syntax::Bool(true).into()),
            Pat::Or(cases) => {
                let either = |any, case| {
                    Ok(Expression::apply(
                        Function::Or,
                        [any, self.test(subject, case)?],
                    ))
                };
                return cases
                    .cases
                    .iter()
                    .try_fold(Syntax::Bool(false).into(), either);
            }
            Pat::Guard(guarded) => {
                return refuse(&guarded.guard, "an arm takes no guard; use `if` inside it");
            }
            Pat::Path(path) => self.path(&path.path)?,
            Pat::Lit(literal) => self.expression(&Expr::Lit(literal.clone()))?,
            _ => {
                return refuse(
                    pattern,
                    "a pattern here is a literal, a variant with its enum's name, or `_`",
                );
            }
        };
        Ok(self.node(
            Syntax::Apply(Function::Eq, None, vec![subject.clone(), expected]),
            pattern,
        ))
    }
}
