//! Rewrites tend to go wrong at a few values, which random inputs miss. This lists those edges.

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
    let numbers = if element.part().is_float() {
        floats(element.part(), constants)
    } else {
        integers(bits, constants)
    };
    let mut seen = FxHashSet::default();
    let mut edges = Vec::new();
    for (number, is_constant) in numbers {
        let pattern = match number {
            Number::Integer(integer) => integer as u64,
            Number::Float(float) => float.re.to_bits(),
        };
        if seen.insert(pattern) {
            edges.push(Edge {
                number,
                reach: reach(number, element),
                is_constant,
            });
        }
    }
    edges
}

fn reach(number: Number, element: Element) -> Reach {
    let spread = |float: f64| float.abs().max(float.abs().recip());
    let (size, small, large) = match number {
        Number::Integer(integer) => (integer.unsigned_abs() as f64, 8.0, 256.0),
        Number::Float(float) if float.re == 0.0 || !float.is_finite() => return Reach::Small,
        Number::Float(float) if element == Element::F16 => (spread(float.re), 2.0, 16.0),
        Number::Float(float) => (spread(float.re), 2.0, 65536.0),
    };
    if size <= small {
        Reach::Small
    } else if size <= large {
        Reach::Large
    } else {
        Reach::Extreme
    }
}

/// `integer`, with the sign of its first `bits` bits in the others.
pub fn wrapped(integer: i64, bits: u32) -> i64 {
    integer << (64 - bits) >> (64 - bits)
}

fn integers(bits: u32, constants: &[Constant]) -> Vec<(Number, bool)> {
    let least = -1i64 << (bits - 1);
    let constants = constants.iter().map(|constant| match *constant {
        Constant::Integer(integer) => integer as i64,
        Constant::Float(float) => float as i64,
    });
    // A threshold often meets the argument after a step, as in `x + a <= b`.
    let mut steps = Vec::from_iter(constants.clone());
    steps.retain(|constant| constant.unsigned_abs() > 1);
    steps.dedup();
    steps.truncate(MOST_COMBINED);

    let mut centres = vec![least, 0];
    centres.extend(constants);
    // Where a product overflows, a shift is too long, or a narrower type ends.
    centres.extend([2, least / 2, 1 << (bits / 2), i64::from(bits)]);
    centres.extend([1 << 7, 1 << 8, 1 << 15, 1 << 24, 1 << 32]);
    for (position, &a) in steps.iter().enumerate() {
        for &b in &steps[..position] {
            centres.extend([a.wrapping_sub(b), a.wrapping_add(b)]);
        }
    }
    let mut numbers = Vec::new();
    for centre in centres {
        let (above, below) = (centre.wrapping_add(1), centre.wrapping_sub(1));
        for integer in [centre, above, below, centre.wrapping_neg()] {
            numbers.push((Number::Integer(wrapped(integer, bits)), false));
        }
    }
    numbers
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
    let mut numbers = vec![(rounded(f64::NAN), false)];
    for float in [f64::INFINITY, 0.0, greatest, 100.0] {
        numbers.extend(both_signs(float));
    }
    for constant in constants {
        let float = match *constant {
            Constant::Integer(integer) => integer as f64,
            Constant::Float(float) => float,
        };
        // The step is between 0.6 and 1.2 of the last place, so it rounds to the next float.
        let exact = rounded(float).real();
        let step = (exact.abs() * unit * 0.6).max(least_normal * unit);
        numbers.push((rounded(exact), true));
        numbers.extend([exact + step, exact - step, -exact].map(|float| (rounded(float), false)));
    }
    // Ties of rounding, and where sums absorb, squares overflow and numbers vanish.
    let ordinary = [1.0, 0.5, 2.5, 12.0, 1e4];
    let powers = [digits, exponent * 3 / 4, -exponent * 3 / 4].map(|power| 2f64.powi(power));
    let least = [least_normal, least_normal * unit];
    for float in ordinary.into_iter().chain(powers).chain(least) {
        numbers.extend(both_signs(float));
    }
    numbers
}
