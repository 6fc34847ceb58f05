//! Merges clamps, and writes them with simpler ops.

use crate::build::{element, number, shaped, stretched};
use crate::constants::{converted, float, order, splat, strict_order};
use crate::shape::{common_shape, raised, rank, shape};
use crate::*;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::Element;
use opsmith_builder::rewrite::rounded;
use opsmith_builder::{Builder, Op, Value};
use opsmith_macros::rewrite;
use std::cmp::Ordering::{self, Greater, Less};

/// `f32` holds each integer below this.
const EXACT_INTEGERS: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// Gives TTIR's clamps their canonical form.
#[rewrite]
pub fn simpler_clamps(op: Op, f: &Builder) -> Value {
    match op {
        clamp_scalar {
            input:
                inner @ clamp_scalar {
                    input,
                    min: low,
                    max: high,
                },
            min,
            max,
        } if inner.has_one_use()
            && [inner, op.result()?]
                .iter()
                .all(|&it| element(it) == element(input))
            && number(input) != Some(Element::Bool)
            && let Some(min) = tighter(min, low, Greater)
            && let Some(max) = tighter(max, high, Less)
            && strict_order(min, max).is_some_and(Ordering::is_le) =>
        {
            clamp_scalar(input, min, max)
        }
        clamp_scalar { input, min, max } if min == 0 && max == 6 => relu6(input),
        clamp_tensor(x, min, max)
            if element(x) == element(op.result()?)
                && let Some([min, max]) = scalar_bounds(x, [min, max]) =>
        {
            clamp_scalar(x, min, max)
        }
        clamp_tensor(x, min, max)
            if [min, max].iter().any(|&bound| shape(bound) != shape(x))
                && let Some((low, high)) = in_rank(min, x).zip(in_rank(max, x)) =>
        {
            let min = stretched(f, shaped(f, min, &low)?, &shape(x))?;
            clamp_tensor(x, min, stretched(f, shaped(f, max, &high)?, &shape(x))?)
        }
    }
}

/// `other` if it is on that `side` of `own`, and else `own`, in the type of `own` if that is exact.
fn tighter(own: Constant, other: Constant, side: Ordering) -> Option<Constant> {
    let chosen = if strict_order(other, own)? == side {
        other
    } else {
        own
    };
    let stored = match own {
        Float(_) => Element::F32,
        Integer(_) => Element::I32,
    };
    let new = rounded(chosen, stored);
    strict_order(new, chosen)?.is_eq().then_some(new)
}

/// Two splats as the bounds of a `clamp_scalar` of `x`, if that would give the same.
fn scalar_bounds<'f>(x: Value<'f>, bounds: [Value<'f>; 2]) -> Option<[Constant; 2]> {
    let (own, numbers) = (number(x)?, [splat(bounds[0])?, splat(bounds[1])?]);
    let (least, greatest) = own.range();
    let is_small = |&bound: &Constant| {
        float(bound).abs() < EXACT_INTEGERS
            && (least as f64..=greatest as f64).contains(&float(bound))
    };
    // Bounds of other types make the op compute in a type that may round or reread a large integer.
    let is_alike = bounds.iter().all(|&bound| element(bound) == element(x));
    let can_mix = !matches!(own, Element::Bool | Element::U64) && numbers.iter().all(is_small);
    let stored = |bound| match converted(bound, own) {
        _ if own.is_float() => {
            let narrow = rounded(bound, Element::F32);
            order(narrow, bound)?.is_eq().then_some(narrow)
        }
        whole @ Integer(value) if is_alike || can_mix => {
            i32::try_from(value).is_ok().then_some(whole)
        }
        _ => None,
    };
    Some([stored(numbers[0])?, stored(numbers[1])?])
}

/// The shape of `bound` in the rank of `x`. The 1s go in front, as NumPy puts them. Only if that does
/// not fit do they go at the end, as upstream puts them.
fn in_rank(bound: Value, x: Value) -> Option<Vec<usize>> {
    let trailing = [shape(bound), vec![1; rank(x).checked_sub(rank(bound))?]].concat();
    let fits = |own: &Vec<usize>| common_shape([own.clone(), shape(x)]) == Some(shape(x));
    [raised(&shape(bound), rank(x)), trailing]
        .into_iter()
        .find(fits)
}
