//! Which numbers each element type holds, and the types that ops compute in.

use opsmith_builder::model::Element::{self, *};

/// A type that holds all of `elements`. Halves are computed in `f32`, and `bool`s as integers.
pub fn common(elements: impl IntoIterator<Item = Element>) -> Element {
    let numbers = elements.into_iter().filter(|&each| each != Bool);
    let join = |left: Element, right: Element| match (left, right) {
        _ if left == right => left,
        (F64, _) | (_, F64) => F64,
        _ if left.is_float() || right.is_float() => F32,
        (U64, other) | (other, U64) if other.is_unsigned() => U64,
        _ => I64,
    };
    numbers.reduce(join).unwrap_or(I64).wide()
}

/// Whether `elements` are integers that no one type holds: a `u64` and one that can be negative.
pub fn mixes_signs(elements: &[Element]) -> bool {
    elements.contains(&U64) && common(elements.iter().copied()) == I64
}

/// The type in which an op computes a `result` from `operands`.
pub fn working(operands: impl Iterator<Item = Element> + Clone, result: Element) -> Element {
    match common(operands.clone()) {
        // No signed type holds these.
        U64 if !result.is_float() => U64,
        _ => common(operands.chain([result])),
    }
}

/// The bits of the exponent and of the significand of a float.
fn float_bits(element: Element) -> Option<(u32, u32)> {
    match element {
        F16 => Some((5, 11)),
        BF16 => Some((8, 8)),
        F32 => Some((8, 24)),
        F64 => Some((11, 53)),
        _ => None,
    }
}

/// Whether `wide` holds each number of `narrow` exactly.
pub fn holds(wide: Element, narrow: Element) -> bool {
    let (least, greatest) = narrow.range();
    match (float_bits(wide), float_bits(narrow)) {
        (Some(wide), Some(narrow)) => wide.0 >= narrow.0 && wide.1 >= narrow.1,
        (Some((_, significand)), None) => greatest.max(-least) <= 1 << significand,
        (None, Some(_)) => false,
        (None, None) => wide.range().0 <= least && greatest <= wide.range().1,
    }
}

/// Whether a cast from `first` to `last` gives what one by way of `middle` gives.
pub fn can_skip([first, middle, last]: [Element; 3]) -> bool {
    let wraps = |element: Element| !element.is_float() && element != Bool;
    match middle {
        _ if middle == first || middle == last => true,
        // A float saturates where an integer wraps.
        _ if wraps(first) && middle.is_float() && wraps(last) => {
            holds(middle, first) && holds(last, first)
        }
        _ if [first, middle, last].into_iter().all(wraps) && last.bits() <= middle.bits() => true,
        _ => holds(middle, first),
    }
}
