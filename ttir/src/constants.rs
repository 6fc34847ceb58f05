//! Reads and writes the four ops that hold a constant.

use crate::attributes::has_unknown;
use crate::build::element;
use crate::caches::is_written;
use crate::shape::shape;
use crate::{constant, full, ones, zeros};
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::Element;
use opsmith_builder::rewrite::{Dense, decline, rounded};
use opsmith_builder::{Builder, IntoValues, Op, Operand, Value};
use std::cmp::Ordering;

pub fn float(number: Constant) -> f64 {
    match number {
        Float(float) => float,
        Integer(whole) => whole as f64,
    }
}

/// How two numbers compare. A NaN does not.
pub fn order(a: Constant, b: Constant) -> Option<Ordering> {
    match (a, b) {
        (Integer(a), Integer(b)) => Some(a.cmp(&b)),
        _ => float(a).partial_cmp(&float(b)),
    }
}

/// [`order`], in which -0 comes before +0, as it does for `maximum` and `minimum`.
pub fn strict_order(a: Constant, b: Constant) -> Option<Ordering> {
    Some(order(a, b)?.then(float(a).total_cmp(&float(b))))
}

/// A `fill_value` or a bound, as a tensor of `element` holds it.
pub fn converted(number: Constant, element: Element) -> Constant {
    let (least, greatest) = element.range();
    match number {
        _ if element == Element::Bool => Integer((float(number) != 0.0).into()),
        Float(float) if !element.is_float() => Integer((float as i128).clamp(least, greatest)),
        _ => rounded(number, element),
    }
}

/// The number of the type `of` that is nearest to `number`.
pub fn saturated(number: Constant, of: Element) -> Constant {
    let (least, greatest) = of.range();
    match number {
        Integer(whole) if !of.is_float() => Integer(whole.clamp(least, greatest)),
        _ => converted(number, of),
    }
}

/// The `fill_value` that stands for `number` in the tensor type `of`, if 32 bits can.
pub fn fill_value(number: Constant, of: TypeRef) -> Option<Constant> {
    let element = of.number()?;
    let Integer(whole) = number else {
        let narrow = rounded(number, Element::F32);
        return (narrow == number || float(number).is_nan()).then_some(narrow);
    };
    let reading = element.with_sign(of.is_signed() == Some(true));
    let narrow = rounded(Constant::of(whole, reading), Element::I32);
    (converted(narrow, element) == number).then_some(narrow)
}

/// The elements of a `constant`, unless they have another type than its result.
pub fn listed(value: Value) -> Option<Attribute> {
    let op = value.definition()?;
    let elements = op.fields::<constant>().filter(|_| !has_unknown(op))?.value;
    (elements.tensor_type()?.element_type() == element(value)).then_some(elements)
}

/// The number that `value` repeats, if a constant op gives it.
pub fn splat(value: Value) -> Option<Constant> {
    let op = value.definition()?;
    let number = match op.fields::<full>() {
        Some(full) => full.fill_value,
        None if op.is::<zeros>() => Integer(0),
        None if op.is::<ones>() => Integer(1),
        None => return listed(value)?.as_constant(),
    };
    (!has_unknown(op)).then_some(converted(number, value.type_ref().number()?))
}

/// The numbers of `value`, if a constant op gives it and they are not in a resource.
pub fn numbers(value: Value) -> Option<Dense> {
    match splat(value) {
        Some(number) => Some(Dense::splat(&shape(value), number)),
        None => listed(value)?.as_dense(),
    }
}

/// What a constant op gives, in one form for all four.
pub fn value<'f>(f: &Builder<'f>, op: Op<'f>) -> Option<Attribute<'f>> {
    // Without a value it is merged with no other.
    let result = op
        .results()
        .next()
        .filter(|&it| !is_written(it) && !has_unknown(op))?;
    let repeated = || f.number_attribute(splat(result)?, result.type_ref()).ok();
    op.attribute("value").or_else(repeated)
}

/// The simplest op that gives `dense`, in the type of the result that it replaces.
pub fn created<'f>(dense: Dense) -> Operand<'f> {
    Operand::Op(Box::new(move |f, expected| {
        let Some((&of, element)) = expected.first().and_then(|of| Some((of, of.number()?))) else {
            return decline();
        };
        let shape = dense.shape();
        let fits = shape.iter().all(|&extent| i32::try_from(extent).is_ok());
        let number = dense
            .as_splat()
            .filter(|_| fits)
            .map(|it| converted(it, element));
        let op: Operand = match number {
            Some(number) if number == 0 => zeros(shape).into(),
            Some(number) if number == 1 => ones(shape).into(),
            Some(number) if let Some(fill) = fill_value(number, of) => full(shape, fill).into(),
            _ => constant(f.dense_attribute(&dense, of)?).into(),
        };
        op.into_values(f, expected)
    }))
}

/// `number` everywhere, in the type of the result that it replaces.
pub fn filled<'f>(number: impl Into<i128>) -> Operand<'f> {
    let number = Integer(number.into());
    Operand::Op(Box::new(move |f, expected| {
        let shape = expected.first().and_then(|of| of.sizes());
        let op = shape.map(|shape| created(Dense::splat(&shape, number)));
        op.into_values(f, expected)
    }))
}
