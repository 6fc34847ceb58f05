//! Merges two casts into one, where that keeps the values.

use super::required;
use crate::build::{element, number, reading};
use crate::precision::can_skip;
use crate::*;
use opsmith_builder::model::Element::{self, BF16, F16, F32, I32};
use opsmith_builder::{Builder, Op, Value};
use opsmith_macros::rewrite;

/// Merges a `typecast` or a `to_layout` with the one before it.
#[rewrite]
pub fn merged_casts(op: Op, f: &Builder) -> Value {
    match op {
        typecast {
            input:
                middle @ typecast {
                    input,
                    conservative_folding: first,
                },
            conservative_folding: second,
        } if let [Some(from), Some(through), Some(to)] =
            [input, middle, op.result()?].map(number)
            && let types = [from, through, to]
            && (!(first || second) || is_safe_on_device(types))
            && (can_skip(types)
                || required::merges_casts([input, middle, op.result()?], [first, second])) =>
        {
            typecast(input).conservative_folding(first && second)
        }
        to_layout(middle @ to_layout(x, _), output)
            if op.result().is_ok() && loses_nothing([x, middle, output]) =>
        {
            reading(f, op, &[x, output])
        }
    }
}

/// Whether a change of layout may pass over the second of `values`.
fn loses_nothing(values: [Value; 3]) -> bool {
    if let [Some(first), Some(middle), Some(last)] = values.map(number) {
        return can_skip([first, middle, last]);
    }
    // The scalar of `!ttcore.tile<32x32, f32>` is its last word.
    let [first, middle, last] = values.map(|value| {
        let text = element(value).to_string();
        let scalar = text
            .strip_prefix("!ttcore.tile<")
            .and_then(|tile| tile.rsplit_once(','));
        scalar
            .map_or(text.as_str(), |(_, name)| name.trim_matches([' ', '>']))
            .to_owned()
    });
    middle == first || middle == last
}

/// Whether upstream merges two casts of which one is conservative.
fn is_safe_on_device(types: [Element; 3]) -> bool {
    let [first, second, third] = types.map(|element| match element {
        Element::F64 => F32,
        Element::I64 => I32,
        Element::U64 | Element::Index => Element::U32,
        short if short.bits() < 32 => short.with_sign(false),
        other => other,
    });
    let truncates = first.is_float() && !second.is_float() && third.is_float();
    !truncates && (!narrows(first, second) || narrows(second, third))
}

fn narrows(from: Element, to: Element) -> bool {
    // The bits of the exponent, and those that hold the magnitude.
    let bits = |element| match element {
        F32 => (8, 23),
        F16 => (5, 10),
        BF16 => (8, 7),
        I32 => (0, 31),
        unsigned => (0, unsigned.bits()),
    };
    let loses_sign = from == I32 && !to.is_float() && to != from;
    loses_sign || bits(to).0 < bits(from).0 || bits(to).1 < bits(from).1
}
