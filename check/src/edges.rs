//! The values at which rewrites tend to go wrong.

use crate::values::{Number, Sample};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::with_native;
use rustc_hash::FxHashSet;

/// So many integer constants are also added to and taken from one another.
const MOST_COMBINED: usize = 3;

/// How far from one the finite numbers of some inputs lie.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// As those of ordinary inputs do.
    #[default]
    Small,
    /// A few products of them still neither overflow nor vanish.
    Large,
    Extreme,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub number: Number,
    pub reach: Reach,
    /// Whether the module has this very number.
    pub is_constant: bool,
}

/// The edges of an argument whose integers have `bits` bits. The most telling come first.
pub fn of(element: Element, bits: u32, constants: &[Constant]) -> Vec<Edge> {
    let numbers = match element.part() {
        part if part.is_float() => floats(part, constants),
        _ => integers(bits, constants),
    };
    let mut seen = FxHashSet::default();
    let edge = |(number, is_constant)| Edge {
        number,
        reach: reach(number, element),
        is_constant,
    };
    let is_new = |&(number, _): &(Number, bool)| {
        seen.insert(match number {
            Number::Integer(integer) => integer as u64,
            Number::Float(float) => float.re.to_bits(),
        })
    };
    numbers.into_iter().filter(is_new).map(edge).collect()
}

fn reach(number: Number, element: Element) -> Reach {
    let (size, small, large) = match number {
        Number::Integer(integer) => (integer.unsigned_abs() as f64, 8.0, 256.0),
        Number::Float(float) if float.re == 0.0 || !float.is_finite() => return Reach::Small,
        Number::Float(float) => {
            let large = if element == Element::F16 {
                16.0
            } else {
                65536.0
            };
            (float.re.abs().max(float.re.abs().recip()), 2.0, large)
        }
    };
    match () {
        () if size <= small => Reach::Small,
        () if size <= large => Reach::Large,
        () => Reach::Extreme,
    }
}

/// `integer`, with the sign of its first `bits` bits in the others.
pub fn wrapped(integer: i64, bits: u32) -> i64 {
    integer << (64 - bits) >> (64 - bits)
}

fn integers(bits: u32, constants: &[Constant]) -> Vec<(Number, bool)> {
    let (least, width) = (-1i64 << (bits - 1), i64::from(bits));
    let constants = constants.iter().map(|constant| match *constant {
        Constant::Integer(integer) => integer as i64,
        Constant::Float(float) => float as i64,
    });
    // A threshold often meets the argument after a step, as in `x + a <= b`.
    let mut steps: Vec<_> = constants
        .clone()
        .filter(|constant| constant.unsigned_abs() > 1)
        .collect();
    steps.dedup();
    steps.truncate(MOST_COMBINED);
    let combined = steps.iter().enumerate().flat_map(|(position, &a)| {
        steps[..position]
            .iter()
            .flat_map(move |&b| [a.wrapping_sub(b), a.wrapping_add(b)])
    });
    let around = |integer: i64| {
        [
            integer,
            integer.wrapping_add(1),
            integer.wrapping_sub(1),
            integer.wrapping_neg(),
        ]
    };
    // Where a product overflows, a shift is too long, or a narrower type ends.
    let others = [
        2,
        least / 2,
        1 << (bits / 2),
        width,
        1 << 7,
        1 << 8,
        1 << 15,
        1 << 24,
        1 << 32,
    ];
    let all = [least, 0]
        .into_iter()
        .chain(constants)
        .chain(others)
        .chain(combined)
        .flat_map(around);
    all.map(|integer| (Number::Integer(wrapped(integer, bits)), false))
        .collect()
}

fn floats(element: Element, constants: &[Constant]) -> Vec<(Number, bool)> {
    let (digits, exponent) = match element {
        Element::F16 => (11, 15),
        Element::BF16 => (8, 127),
        Element::F32 => (24, 127),
        _ => (53, 1023),
    };
    let rounded =
        |float: f64| with_native!(element, T => <T as Sample>::new(0, float.into()).number());
    let (unit, least_normal) = (2f64.powi(1 - digits), 2f64.powi(1 - exponent));
    let greatest = (2.0 - unit) * 2f64.powi(exponent);
    let both_signs = |float: f64| [(rounded(float), false), (rounded(-float), false)];
    let around = |constant: &Constant| {
        let float = match *constant {
            Constant::Integer(integer) => integer as f64,
            Constant::Float(float) => float,
        };
        // The step is between 0.6 and 1.2 of the last place, so it rounds to the next float.
        let exact = rounded(float).real();
        let step = (exact.abs() * unit * 0.6).max(least_normal * unit);
        let near = [exact + step, exact - step, -exact].map(|float| (rounded(float), false));
        [(rounded(exact), true)].into_iter().chain(near)
    };
    let first = [f64::INFINITY, 0.0, greatest, 100.0]
        .into_iter()
        .flat_map(both_signs);
    // Ties of rounding, and where sums absorb, squares overflow and numbers vanish.
    let others = [
        1.0,
        0.5,
        2.5,
        12.0,
        1e4,
        2f64.powi(digits),
        2f64.powi(exponent * 3 / 4),
        2f64.powi(-exponent * 3 / 4),
        least_normal,
        least_normal * unit,
    ];
    [(rounded(f64::NAN), false)]
        .into_iter()
        .chain(first)
        .chain(constants.iter().flat_map(around))
        .chain(others.into_iter().flat_map(both_signs))
        .collect()
}
