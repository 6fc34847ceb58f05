//! Expressions. One tree serves for sizes, subscripts and scalar values.

use super::{Declaration, Name, list};
use crate::{AttributeValue, Function, Limit, Origin};
use std::sync::Arc;

/// An expression and its place in the source.
#[derive(Clone, Debug)]
pub struct Expression {
    /// What it is.
    pub syntax: Box<Syntax>,
    /// Where it stands.
    pub origin: Origin,
}

/// The kinds of expression.
#[derive(Clone, Debug)]
pub enum Syntax {
    /// An integer literal. It takes the type that its place needs.
    Integer(i128),
    /// A float literal.
    Float(f64),
    /// `true` or `false`.
    Bool(bool),
    /// An index, a size, an attribute, an operand or a `let`.
    Name(String),
    /// `..` among subscripts.
    Rest,
    /// `[B]` among sizes.
    Batch(String),
    /// `T::MAX`
    Limit(Name, Limit),
    /// `strides[0]`
    Item(Name, usize),
    /// `[2, 2]`, as an argument of a call.
    List(Vec<Expression>),
    /// `BinaryFn::Max`, as an argument of a call.
    Attribute(AttributeValue),
    /// `x[[i, j]]`
    Read(Expression, Vec<Expression>),
    /// `x.get([i, j]).unwrap_or(padding)`, or `.unwrap()` where there is no padding.
    Get(Expression, Vec<Expression>, Option<Expression>),
    /// `x.clamped([i - 1])` and its kin.
    Beyond(Border, Expression, Vec<Expression>),
    /// `[1, 2, 1][j]` or `table[i][j]`
    Lookup(Expression, Vec<Expression>),
    /// `(a, b)`
    Tuple(Vec<Expression>),
    /// `pair.0`
    Field(Expression, usize),
    /// What a pattern such as `(a, b)` asks: that a tuple has just so many fields. It gives `()`.
    Arity(Expression, usize),
    /// `x.sort(1)` and its kin.
    Sort(Sorting),
    /// An operator or a method, with the type that it converts to if it is a cast.
    Apply(Function, Option<Name>, Vec<Expression>),
    /// `f(x)` or `cast::<T>(x)`, where an attribute picks the function.
    Invoke(Name, Option<Name>, Vec<Expression>),
    /// `if condition { .. } else { .. }`
    If(Expression, Expression, Expression),
    /// `{ let name = value; body }`
    Let(Name, Expression, Expression),
    /// `sum(|k| ..)` and its kin.
    Reduce(Reduction),
    /// Another op, or a scalar helper.
    Call(CallSyntax),
}

/// What a read beyond the ends of a dimension gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Border {
    /// The element at the nearer end.
    Clamped,
    /// The reflection about the end, which is not repeated.
    Mirrored,
    /// The element a whole number of lengths away.
    Wrapped,
}

/// A tensor in order along one dimension. It gives a tuple of the values and their old positions.
#[derive(Clone, Debug)]
pub struct Sorting {
    /// What is sorted.
    pub tensor: Expression,
    /// A negative one counts from the end.
    pub dimension: i128,
    /// Whether the greatest comes first.
    pub descending: bool,
    /// How many are kept, if not all.
    pub count: Option<Expression>,
}

/// A reduction over new indices.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// How it combines.
    pub reducer: Reducer,
    /// The start and end of its first indices.
    pub ranges: Vec<(Expression, Expression)>,
    /// The indices that it binds. One may be `..`.
    pub indices: Vec<Name>,
    /// The value at each point.
    pub body: Expression,
}

/// How a reduction combines its values.
#[derive(Clone, Debug)]
pub enum Reducer {
    /// With a function that has an identity: `Add` for `sum`, `Mul` for `product`, `Max`, `Min`.
    With(Function),
    /// `any`
    Any,
    /// `all`
    All,
    /// `reduce(f, ..)`, with the function that an attribute picks.
    Attribute(Name),
    /// `argmax`
    ArgMax,
    /// `argmin`
    ArgMin,
    /// `fold(start, |accumulator, ..| ..)`. The accumulator may be a tuple.
    Fold(Expression, Name),
}

/// A use of another op or of a scalar helper.
#[derive(Clone, Debug)]
pub struct CallSyntax {
    /// Its name, for messages.
    pub name: Name,
    /// What it calls. A macro cannot see other items, so it checks the formula with `None`.
    pub callee: Option<Arc<Declaration>>,
    /// The operands, then the required attributes.
    pub arguments: Vec<Expression>,
    /// The attributes that are chained on.
    pub options: Vec<(Name, Expression)>,
    /// Which output of several is meant: the `1` of `pool(x, 2).1`.
    pub output: Option<usize>,
}

impl Expression {
    /// `tensor[[subscripts]]`
    pub fn read(tensor: impl Into<Self>, subscripts: impl IntoIterator<Item: Into<Self>>) -> Self {
        Syntax::Read(tensor.into(), list(subscripts)).into()
    }

    /// An operator or a method.
    pub fn apply(function: Function, arguments: impl IntoIterator<Item = Self>) -> Self {
        Syntax::Apply(function, None, list(arguments)).into()
    }

    /// `self as element`
    pub fn cast(self, element: &str) -> Self {
        Syntax::Apply(Function::Cast, Some(element.into()), vec![self]).into()
    }

    /// A reduction whose ranges the operands fix.
    pub fn reduce(
        reducer: Reducer,
        indices: impl IntoIterator<Item: Into<Name>>,
        body: Self,
    ) -> Self {
        Syntax::Reduce(Reduction {
            reducer,
            ranges: Vec::new(),
            indices: list(indices),
            body,
        })
        .into()
    }

    /// `sum(|indices| body)`
    pub fn sum(indices: impl IntoIterator<Item: Into<Name>>, body: Self) -> Self {
        Self::reduce(Reducer::With(Function::Add), indices, body)
    }
}

impl Syntax {
    /// The expressions directly inside it.
    pub(crate) fn parts(&self) -> Vec<&Expression> {
        match self {
            Self::List(parts) | Self::Tuple(parts) => parts.iter().collect(),
            Self::Apply(.., parts) | Self::Invoke(.., parts) => parts.iter().collect(),
            Self::Read(base, parts) | Self::Lookup(base, parts) | Self::Beyond(_, base, parts) => {
                [base].into_iter().chain(parts).collect()
            }
            Self::Get(base, parts, padding) => {
                [base].into_iter().chain(parts).chain(padding).collect()
            }
            Self::Field(tuple, _) | Self::Arity(tuple, _) => vec![tuple],
            Self::Sort(sorting) => [&sorting.tensor]
                .into_iter()
                .chain(&sorting.count)
                .collect(),
            Self::If(condition, then, otherwise) => vec![condition, then, otherwise],
            Self::Let(_, value, body) => vec![value, body],
            Self::Reduce(reduction) => {
                let mut parts = Vec::from_iter(
                    reduction
                        .ranges
                        .iter()
                        .flat_map(|(start, end)| [start, end]),
                );
                if let Reducer::Fold(start, _) = &reduction.reducer {
                    parts.push(start);
                }
                parts.push(&reduction.body);
                parts
            }
            Self::Call(call) => {
                let options = call.options.iter().map(|(_, value)| value);
                call.arguments.iter().chain(options).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl From<Syntax> for Expression {
    fn from(syntax: Syntax) -> Self {
        Self {
            syntax: Box::new(syntax),
            origin: Origin::default(),
        }
    }
}

/// A name, or `..`.
impl From<&str> for Expression {
    fn from(name: &str) -> Self {
        if name == ".." {
            Syntax::Rest
        } else {
            Syntax::Name(name.into())
        }
        .into()
    }
}

impl From<i64> for Expression {
    fn from(value: i64) -> Self {
        Syntax::Integer(value.into()).into()
    }
}

impl From<f64> for Expression {
    fn from(value: f64) -> Self {
        Syntax::Float(value).into()
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident)*) => {$(
        impl<Right: Into<Self>> std::ops::$operator<Right> for Expression {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                Self::apply(Function::$operator, [self, right.into()])
            }
        }
    )*};
}
operators!(Add add Sub sub Mul mul Div div Rem rem);
