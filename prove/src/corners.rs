//! The constants that a rule is tried on.

use opsmith_builder::ir::rounded;
use opsmith_builder::model::logic::Sort;
use opsmith_builder::model::{Constant, Element};
use rustc_hash::FxHashSet;

/// Each value of an integer of this width can be tried.
pub const WHOLE_BITS: u32 = 8;

pub struct Corners {
    /// Those that are always tried.
    pub first: Vec<Constant>,
    /// Those that are tried as far as time allows.
    pub rest: Vec<Constant>,
}

/// `value` as a signed integer of `bits` bits.
pub fn wrapped(value: i128, bits: u32) -> i128 {
    (value << (i128::BITS - bits)) >> (i128::BITS - bits)
}

/// The corners of `sort`, and those around the `numbers` of a rule.
pub fn of(sort: Sort, numbers: &[Constant]) -> Corners {
    let [mut first, mut rest] = match sort {
        Sort::Float(format) => floats(format, numbers),
        _ => integers(sort.bits(), numbers),
    };
    let mut seen = FxHashSet::default();
    first.retain(|&it| seen.insert(it));
    rest.retain(|&it| seen.insert(it));
    Corners { first, rest }
}

fn integers(bits: u32, numbers: &[Constant]) -> [Vec<Constant>; 2] {
    let (width, least) = (i128::from(bits), -1i128 << (bits - 1));
    let mut first = vec![
        0,
        1,
        -1,
        2,
        3,
        least,
        !least,
        least + 1,
        width - 1,
        width,
        1 << (bits / 2),
        (!least >> 1) + 1,
    ];
    let written = numbers.iter().filter_map(|it| {
        if let Constant::Integer(whole) = *it {
            Some(whole)
        } else {
            None
        }
    });
    first.extend(
        written
            .filter(|&it| it > 2)
            .flat_map(|it| [it, -it, it - 1, it.wrapping_add(1)]),
    );
    let around = |power: i128| {
        [
            power,
            power.wrapping_sub(1),
            power.wrapping_add(1),
            power.wrapping_neg(),
        ]
    };
    let rest = match bits {
        ..=WHOLE_BITS => Vec::from_iter(least..=!least),
        _ => (0..bits)
            .flat_map(|bit| around(1 << bit))
            .chain(-10..=width + 1)
            .collect(),
    };
    [first, rest].map(|all| {
        all.into_iter()
            .map(|it| Constant::Integer(wrapped(it, bits)))
            .collect()
    })
}

fn floats(format: Element, numbers: &[Constant]) -> [Vec<Constant>; 2] {
    // The bits of the fraction, and the greatest exponent.
    let (fraction, top) = match format {
        Element::F16 => (10, 15),
        Element::BF16 => (7, 127),
        Element::F32 => (23, 127),
        _ => (52, 1023),
    };
    let (step, least) = (2f64.powi(-fraction), 2f64.powi(1 - top));
    let mut first = vec![
        0.0,
        -0.0,
        1.0,
        -1.0,
        2.0,
        0.5,
        3.0,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    first.extend([(2.0 - step) * 2f64.powi(top), least * step]);
    let written = numbers.iter().map(|it| match *it {
        Constant::Integer(whole) => whole as f64,
        Constant::Float(float) => float,
    });
    first.extend(written.flat_map(|it| [it, -it]));
    let rest = vec![
        least,
        2f64.powi(top),
        1.0 + step,
        1.0 / step,
        0.1,
        -2.0,
        -0.5,
        1.5,
        4.0,
        0.25,
        6.0,
        10.0,
        -least * step,
    ];
    [first, rest].map(|all| {
        all.into_iter()
            .map(|it| rounded(Constant::Float(it), format))
            .collect()
    })
}
