//! The folds of ops whose operands are constants.

use crate::build::{element, kept};
use crate::constants::{
    converted, created, float, listed, numbers, order, saturated, splat, strict_order,
};
use crate::precision::common;
use crate::shape::*;
use crate::*;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::Element;
use opsmith_builder::rewrite::{Dense, rounded};
use opsmith_builder::{Op, Operand, Value};
use opsmith_macros::rewrite;
use std::cmp::Ordering;

/// A result with more elements is worked out only from splats.
const MOST_ELEMENTS: usize = 1_000_000;

/// Replaces an op on constants with its result.
#[rewrite]
pub fn evaluations(op: Op) -> Value {
    match op {
        unary(x @ literal()) if !op.is::<typecast>() && kept(op, x).is_some() => {
            let (function, element) = (unary_function(op), x.type_ref().number());
            function.zip(element).and_then(|(function, element)| {
                mapped(op, x, |number| Some(converted(function(number)?, element)))
            })
        }
        typecast(x @ literal()) => mapped(op, x, |number| cast(number, op.result().ok()?)),
        binary(a @ literal(), b @ literal()) => zipped(op, a, b),
        sum(x @ literal())
            if let Some(number) = splat(x)
                && has_element(op, x) =>
        {
            let count = volume(&pick(&shape(x), &reduced_axes(op)));
            let total = match number {
                _ if count == 0 => Integer(0),
                Integer(whole) => Integer(whole.wrapping_mul(count as i128)),
                // A sum starts from +0.
                Float(float) => Float(0.0 + float * count as f64),
            };
            created(Dense::splat(&result_shape(op), total))
        }

        reshape(x) | broadcast(x) if splat(x).is_some() => moved(op, x, |_, _| (0, 0)),
        reshape(x @ constant()) | broadcast(x @ constant()) if let Some(elements) = listed(x) => {
            elements.reshaped(op.result()?.type_ref()).map(constant)
        }
        permute {
            input: x @ literal(),
            permutation,
        } => moved(op, x, |axis, index| (permutation[axis], index)),
        slice_static(x @ literal()) => {
            let cuts = Cut::all(op);
            moved(op, x, |axis, index| (axis, cuts[axis].at(index) as usize))
        }
        repeat(x @ literal()) => {
            let from = shape(x);
            moved(op, x, |axis, index| (axis, index % from[axis]))
        }
        repeat_interleave {
            input: x @ literal(),
            repeats,
            dim,
        } => {
            let factors = with(&vec![1; rank(x)], axis(dim, rank(x)), repeats as usize);
            moved(op, x, |axis, index| (axis, index / factors[axis]))
        }
    }
}

fn has_element<'f>(op: Op<'f>, x: Value<'f>) -> bool {
    op.results().all(|result| element(result) == element(x))
}

/// The numbers of the operand `x`, unless `op` would make too many of them.
fn input(op: Op, x: Value) -> Option<Dense> {
    if volume(&result_shape(op)) > MOST_ELEMENTS && splat(x).is_none() {
        return None;
    }
    numbers(x)
}

fn mapped<'f>(
    op: Op,
    x: Value,
    function: impl FnMut(Constant) -> Option<Constant>,
) -> Option<Operand<'f>> {
    input(op, x)?.map(function).map(created)
}

fn moved<'f>(
    op: Op<'f>,
    x: Value<'f>,
    source: impl Fn(usize, usize) -> (usize, usize),
) -> Option<Operand<'f>> {
    if !has_element(op, x) {
        return None;
    }
    input(op, x)?.gather(&result_shape(op), source).map(created)
}

fn zipped<'f>(op: Op<'f>, a: Value<'f>, b: Value<'f>) -> Option<Operand<'f>> {
    let (of, name) = (a.type_ref(), op.name().strip_prefix("ttir.")?);
    let (element, is_signed) = (of.number()?, of.is_signed() == Some(true));
    let fits = match (splat(a), splat(b)) {
        (Some(_), None) => kept(op, b).is_some(),
        (None, Some(_)) => kept(op, a).is_some(),
        _ => true,
    };
    if !(fits && has_element(op, a) && has_element(op, b)) {
        return None;
    }
    let function = |a, b| {
        let number = match (a, b) {
            _ if let Some(holds) = predicate(name, a, b) => Integer(holds.into()),
            (Float(a), Float(b)) => Float(on_floats(name, a, b, element)?),
            (Integer(a), Integer(b)) => Integer(on_integers(name, a, b, element, is_signed)?),
            _ => return None,
        };
        Some(converted(number, element))
    };
    let dense = input(op, a)?.zip(&input(op, b)?, &result_shape(op), function);
    dense.map(created)
}

fn unary_function(op: Op) -> Option<impl Fn(Constant) -> Option<Constant>> {
    let (name, element) = (
        op.name().strip_prefix("ttir.")?,
        op.operand(0)?.type_ref().number()?,
    );
    let bounds = op
        .fields::<clamp_scalar>()
        .map(|clamp| [clamp.min, clamp.max].map(|bound| saturated(bound, common([element]))));
    Some(move |x| {
        Some(match (name, x) {
            _ if let Some([min, max]) = bounds => {
                extreme(extreme(x, min, Ordering::Greater), max, Ordering::Less)
            }
            ("logical_not", _) => Integer((float(x) == 0.0).into()),
            ("abs", Integer(x)) => Integer(x.abs()),
            ("neg", Integer(x)) => Integer(-x),
            ("sign", Integer(x)) => Integer(x.signum()),
            ("bitwise_not", Integer(x)) if element == Element::Bool => Integer(1 - x),
            ("bitwise_not", Integer(x)) => Integer(!x),
            (_, Integer(_)) => return None,
            (_, Float(x)) => Float(on_float(name, x, element)?),
        })
    })
}

/// The one that is on that `side` of the other, or a NaN.
fn extreme(a: Constant, b: Constant, side: Ordering) -> Constant {
    match strict_order(a, b) {
        Some(found) if found == side => a,
        Some(_) => b,
        None => Float(f64::NAN),
    }
}

fn on_float(name: &str, x: f64, element: Element) -> Option<f64> {
    let library = |narrow: fn(f32) -> f32, wide: fn(f64) -> f64| match element {
        Element::F64 => wide(x),
        _ => narrow(x as f32).into(),
    };
    Some(match name {
        "abs" => x.abs(),
        "neg" => -x,
        "sign" if x == 0.0 => 0.0,
        "sign" if x.is_nan() => x,
        "sign" => 1f64.copysign(x),
        "ceil" => x.ceil(),
        "floor" => x.floor(),
        "isfinite" => x.is_finite().into(),
        "reciprocal" if x != 0.0 => x.recip(),
        "rsqrt" if x != 0.0 => library(|x| x.sqrt().recip(), |x| x.sqrt().recip()),
        "atan" => library(f32::atan, f64::atan),
        "cbrt" => library(f32::cbrt, f64::cbrt),
        "cos" => library(f32::cos, f64::cos),
        "exp" => library(f32::exp, f64::exp),
        "expm1" => library(f32::exp_m1, f64::exp_m1),
        "log" => library(f32::ln, f64::ln),
        "log1p" => library(f32::ln_1p, f64::ln_1p),
        "sin" => library(f32::sin, f64::sin),
        "sqrt" => library(f32::sqrt, f64::sqrt),
        "tan" => library(f32::tan, f64::tan),
        _ => return None,
    })
}

fn predicate(name: &str, a: Constant, b: Constant) -> Option<bool> {
    Some(match name {
        "eq" => order(a, b).is_some_and(Ordering::is_eq),
        "ne" => order(a, b).is_none_or(Ordering::is_ne),
        "ge" => order(a, b).is_some_and(Ordering::is_ge),
        "gt" => order(a, b).is_some_and(Ordering::is_gt),
        "logical_and" => float(a) != 0.0 && float(b) != 0.0,
        "logical_or" => float(a) != 0.0 || float(b) != 0.0,
        _ => return None,
    })
}

fn on_floats(name: &str, a: f64, b: f64, element: Element) -> Option<f64> {
    Some(match name {
        "add" => a + b,
        "subtract" => a - b,
        "multiply" => a * b,
        "div" if b != 0.0 => a / b,
        "remainder" if b != 0.0 && a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
        "remainder" if b != 0.0 => a % b,
        "maximum" => float(extreme(Float(a), Float(b), Ordering::Greater)),
        "minimum" => float(extreme(Float(a), Float(b), Ordering::Less)),
        "pow" if element == Element::F64 => a.powf(b),
        "atan2" if element == Element::F64 => a.atan2(b),
        "pow" => (a as f32).powf(b as f32).into(),
        "atan2" => (a as f32).atan2(b as f32).into(),
        _ => return None,
    })
}

fn on_integers(name: &str, a: i128, b: i128, element: Element, is_signed: bool) -> Option<i128> {
    let width = i128::from(element.bits());
    Some(match name {
        "add" => a + b,
        "subtract" => a - b,
        "multiply" => a.wrapping_mul(b),
        "div" => a.checked_div(b)?,
        "remainder" => (a.checked_rem(b)? + b) % b,
        "maximum" => a.max(b),
        "minimum" => a.min(b),
        "bitwise_and" => a & b,
        "bitwise_or" => a | b,
        "bitwise_xor" => a ^ b,
        "logical_left_shift" if element == Element::Bool => return None,
        "logical_left_shift" | "logical_right_shift" if b < 0 && is_signed => return None,
        "logical_left_shift" | "logical_right_shift" if !(0..width).contains(&b) => 0,
        "logical_left_shift" => a << b,
        "logical_right_shift" => a.rem_euclid(1 << width) >> b,
        _ => return None,
    })
}

/// `number` in the type of `result`, unless it overflows or underflows there, or is no number.
fn cast(number: Constant, result: Value) -> Option<Constant> {
    let (to, is_signless) = (
        result.type_ref().number()?,
        result.type_ref().is_signed().is_none(),
    );
    let (new, (least, greatest)) = (rounded(number, to), to.range());
    let (before, after) = (float(number), float(new));
    let least_normal = 2f64.powi(if to == Element::F16 { -14 } else { -126 });
    let fits = match number {
        // It would be rounded twice, by way of `f64`.
        Integer(whole) if to != to.wide() && before as i128 != whole => false,
        _ if to.is_float() => {
            let is_lost = after.is_infinite() || after.abs() < least_normal;
            before == after || !is_lost
        }
        // As a signed number, one bit cannot hold 1.
        _ if to == Element::Bool && is_signless => before == 0.0,
        Float(float) => float.is_finite() && (least..=greatest).contains(&(float as i128)),
        Integer(whole) => new == number && (whole >= 0 || !is_signless),
    };
    fits.then_some(new)
}
