//! The left side of a rule, in a normal form with no `|`.

use crate::syntax::refuse;
use syn::Pat;

/// Each `|` multiplies the code of a rule.
const MOST_ALTERNATIVES: usize = 256;

#[derive(Clone)]
pub enum Pattern {
    Any,
    /// `name`, or `name @ pattern`. A name that is bound already means an equal value.
    Bind(syn::Ident, Box<Pattern>),
    Op(Box<OpPattern>),
    Some(Box<Pattern>),
    /// The items before and after a `..`, and the pattern for what that covers.
    List {
        before: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
        after: Vec<Pattern>,
    },
    /// A number, a string or a `bool`, compared with `==`.
    Literal(syn::ExprLit),
    /// Any other Rust pattern that binds nothing, such as a range or an enum's variant.
    Plain(Box<Pat>),
}

#[derive(Clone)]
pub struct OpPattern {
    pub path: syn::Path,
    /// Which of its results the value is.
    pub result: usize,
    pub parts: Vec<(Place, Pattern)>,
    /// Where the `..` stands among the parts.
    pub rest: Option<usize>,
    pub is_struct: bool,
    pub written: Pat,
}

#[derive(Clone, PartialEq)]
pub enum Place {
    Position(usize),
    /// This many from the end, after a `..`.
    FromEnd(usize),
    Field(syn::Member),
}

pub fn parse_root(pattern: &Pat) -> syn::Result<Vec<Pattern>> {
    let alternatives = parse(pattern)?;
    for mut alternative in &alternatives {
        while let Pattern::Bind(_, inner) = alternative {
            alternative = inner;
        }
        match alternative {
            Pattern::Op(op) if op.result == 0 => {}
            Pattern::Any => {}
            _ => {
                return refuse(
                    pattern,
                    "a rule matches an op: write `dialect::op(..)` or `dialect::op { .. }`",
                );
            }
        }
    }
    Ok(alternatives)
}

/// Every choice of one alternative for each of `patterns`.
fn product<'p>(patterns: impl IntoIterator<Item = &'p Pat>) -> syn::Result<Vec<Vec<Pattern>>> {
    let mut rows = vec![Vec::new()];
    for pattern in patterns {
        let alternatives = parse(pattern)?;
        if rows.len() * alternatives.len() > MOST_ALTERNATIVES {
            return refuse(
                pattern,
                format!(
                    "this makes more than {MOST_ALTERNATIVES} alternatives; use a class of ops, or a guard"
                ),
            );
        }
        rows = rows
            .iter()
            .flat_map(|row: &Vec<Pattern>| {
                alternatives
                    .iter()
                    .map(move |last| [&row[..], std::slice::from_ref(last)].concat())
            })
            .collect();
    }
    Ok(rows)
}

/// What a `..` does with the items that it covers, if `pattern` is one.
fn as_rest(pattern: &Pat) -> Option<Pattern> {
    match pattern {
        Pat::Rest(_) => Some(Pattern::Any),
        Pat::Ident(syn::PatIdent {
            ident,
            subpat: Some((_, inner)),
            ..
        }) if matches!(**inner, Pat::Rest(_)) => {
            Some(Pattern::Bind(ident.clone(), Box::new(Pattern::Any)))
        }
        _ => None,
    }
}

fn parse(pattern: &Pat) -> syn::Result<Vec<Pattern>> {
    let wrap = |inner: &Pat, outer: &dyn Fn(Box<Pattern>) -> Pattern| {
        Ok(parse(inner)?
            .into_iter()
            .map(|each| outer(Box::new(each)))
            .collect())
    };
    let op = |path: &syn::Path, places: Vec<Place>, rows: Vec<Vec<Pattern>>, rest, is_struct| {
        let each = |row| OpPattern {
            path: path.clone(),
            result: 0,
            parts: places.iter().cloned().zip(row).collect(),
            rest,
            is_struct,
            written: pattern.clone(),
        };
        Ok(rows
            .into_iter()
            .map(|row| Pattern::Op(Box::new(each(row))))
            .collect())
    };
    match pattern {
        Pat::Wild(_) => Ok(vec![Pattern::Any]),
        Pat::Paren(inner) => parse(&inner.pat),
        Pat::Or(cases) => cases
            .cases
            .iter()
            .map(parse)
            .collect::<syn::Result<Vec<_>>>()
            .map(|cases| cases.concat()),
        Pat::Lit(literal) => Ok(vec![Pattern::Literal(literal.clone())]),
        Pat::Ident(syn::PatIdent {
            by_ref: None,
            mutability: None,
            ident,
            subpat,
            ..
        }) => match subpat {
            Some((_, inner)) => wrap(inner, &|inner| Pattern::Bind(ident.clone(), inner)),
            None if is_capital(ident) => Ok(vec![Pattern::Plain(Box::new(pattern.clone()))]),
            None => Ok(vec![Pattern::Bind(ident.clone(), Box::new(Pattern::Any))]),
        },
        Pat::Path(path) if is_op(&path.path) => refuse(
            pattern,
            "an op's pattern lists its operands; for any, add `(..)`",
        ),
        Pat::Path(_) | Pat::Range(_) => Ok(vec![Pattern::Plain(Box::new(pattern.clone()))]),
        Pat::TupleStruct(tuple) if tuple.path.is_ident("Some") && tuple.elems.len() == 1 => {
            wrap(&tuple.elems[0], &Pattern::Some)
        }
        Pat::TupleStruct(tuple) if tuple.path.is_ident("result") => {
            let remedy = "write `result(1, dialect::op(..))` for the second result of an op";
            let [
                Pat::Lit(syn::ExprLit {
                    lit: syn::Lit::Int(result),
                    ..
                }),
                inner,
            ] = tuple.elems.iter().collect::<Vec<_>>()[..]
            else {
                return refuse(pattern, remedy);
            };
            let choose = |each| match each {
                Pattern::Op(op) => Ok(Pattern::Op(Box::new(OpPattern {
                    result: result.base10_parse()?,
                    ..*op
                }))),
                _ => refuse(inner, remedy),
            };
            parse(inner)?.into_iter().map(choose).collect()
        }
        Pat::TupleStruct(tuple) if is_op(&tuple.path) => {
            let rest = tuple
                .elems
                .iter()
                .position(|item| matches!(item, Pat::Rest(_)));
            let items: Vec<_> = tuple
                .elems
                .iter()
                .enumerate()
                .filter(|(position, _)| Some(*position) != rest)
                .collect();
            let place = |&(position, _): &(usize, _)| {
                if rest.is_some_and(|rest| position > rest) {
                    Place::FromEnd(tuple.elems.len() - position)
                } else {
                    Place::Position(position)
                }
            };
            op(
                &tuple.path,
                items.iter().map(place).collect(),
                product(items.iter().map(|(_, item)| *item))?,
                rest,
                false,
            )
        }
        Pat::Struct(fields) if is_op(&fields.path) => {
            let places = fields
                .fields
                .iter()
                .map(|field| Place::Field(field.member.clone()))
                .collect();
            op(
                &fields.path,
                places,
                product(fields.fields.iter().map(|field| &*field.pat))?,
                fields.rest.as_ref().map(|_| fields.fields.len()),
                true,
            )
        }
        Pat::Slice(list) => {
            let rest = list
                .elems
                .iter()
                .enumerate()
                .find_map(|(position, item)| Some((position, as_rest(item)?)));
            let items = list
                .elems
                .iter()
                .enumerate()
                .filter(|(position, _)| rest.as_ref().is_none_or(|(rest, _)| rest != position))
                .map(|(_, item)| item);
            let split = |mut before: Vec<Pattern>| {
                let after = before.split_off(
                    rest.as_ref()
                        .map_or(before.len(), |(position, _)| *position),
                );
                Pattern::List {
                    before,
                    rest: rest.clone().map(|(_, rest)| Box::new(rest)),
                    after,
                }
            };
            Ok(product(items)?.into_iter().map(split).collect())
        }
        Pat::Ident(_) => refuse(
            pattern,
            "a match gives values of their own; remove `ref` and `mut`",
        ),
        Pat::Rest(_) => refuse(
            pattern,
            "`..` can stand once in a list of operands or items",
        ),
        _ => refuse(
            pattern,
            "a rule cannot use this kind of pattern; bind the value, and test it in a guard",
        ),
    }
}

/// Ops are named in lower case, and Rust's own types and variants are not.
fn is_op(path: &syn::Path) -> bool {
    path.segments
        .last()
        .is_some_and(|last| !is_capital(&last.ident))
}

fn is_capital(name: &syn::Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}
