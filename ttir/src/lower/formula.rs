//! The pieces that formulas are made of.

use crate::shape::volume;
use opsmith_builder::Value;
use opsmith_builder::model::declaration::{Expression, Reducer, Reduction, Syntax};
use opsmith_builder::model::{Constant, Element, Function};

/// The element of a signless tensor, with its sign.
pub fn element(value: Value) -> Element {
    value.element().expect("a site has only tensors of numbers")
}

/// The type in which a function that only floats have is computed.
pub fn float(element: Element) -> Element {
    if element.is_float() {
        element
    } else {
        Element::F64
    }
}

pub fn whole(number: usize) -> Expression {
    Syntax::Integer(number as i128).into()
}

pub fn literal(number: Constant, of: Element) -> Expression {
    let syntax = match number {
        // A literal is an `i64`, and the cast gives a large `u64` its value back.
        Constant::Integer(whole) => Syntax::Integer((whole as i64).into()),
        Constant::Float(float) => Syntax::Float(float),
    };
    Expression::from(syntax).cast(of.name())
}

pub fn apply<const N: usize>(function: Function, arguments: [Expression; N]) -> Expression {
    Expression::apply(function, arguments)
}

/// The index along one dimension of the result.
pub fn index(axis: usize) -> Expression {
    Syntax::Name(format!("d{axis}")).into()
}

/// The input at `position`.
pub fn input(position: usize) -> Expression {
    Syntax::Name(format!("x{position}")).into()
}

pub fn read(position: usize, subscripts: Vec<Expression>) -> Expression {
    Expression::read(input(position), subscripts)
}

/// The last of `subscripts`, with 0 for each dimension of `shape` that is broadcast.
pub fn stretched(shape: &[usize], subscripts: &[Expression]) -> Vec<Expression> {
    let last = &subscripts[subscripts.len().saturating_sub(shape.len())..];
    let subscript = |(&extent, subscript): (_, &Expression)| match extent {
        1 => whole(0),
        _ => subscript.clone(),
    };
    shape.iter().zip(last).map(subscript).collect()
}

/// Combines `body` over new indices, which have the ranges `extents`.
pub fn over(
    reducer: Reducer,
    extents: &[usize],
    body: impl FnOnce(&[Expression]) -> Expression,
) -> Expression {
    // A reduction needs an index, and the `_` lets one go unused.
    let ranges = if extents.is_empty() { &[1] } else { extents };
    let names: Vec<_> = (0..ranges.len()).map(|each| format!("_k{each}")).collect();
    let indices: Vec<Expression> = names.iter().map(|name| name.as_str().into()).collect();
    let reduction = Reduction {
        reducer,
        ranges: ranges.iter().map(|&end| (whole(0), whole(end))).collect(),
        body: body(&indices[..extents.len()]),
        indices: names.into_iter().map(Into::into).collect(),
    };
    Syntax::Reduce(reduction).into()
}

pub fn sum(extents: &[usize], body: impl FnOnce(&[Expression]) -> Expression) -> Expression {
    over(Reducer::With(Function::Add), extents, body)
}

/// [`sum`], but a lone term stays as it is, even if it is -0.
pub fn total(extents: &[usize], body: impl FnOnce(&[Expression]) -> Expression) -> Expression {
    match volume(extents) {
        1 => body(&vec![whole(0); extents.len()]),
        _ => sum(extents, body),
    }
}

/// The subscripts that have each of `indices` at the dimension that `axes` gives for it.
pub fn placed(axes: &[&[usize]], indices: &[&[Expression]]) -> Vec<Expression> {
    let mut pairs: Vec<_> = axes.concat().into_iter().zip(indices.concat()).collect();
    pairs.sort_by_key(|&(axis, _)| axis);
    pairs.into_iter().map(|(_, index)| index).collect()
}
