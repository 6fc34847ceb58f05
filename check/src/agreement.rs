//! Floats may differ by rounding, so this decides when an output of a function still counts as the same.
//!
//! A pass may regroup sums and products, which changes where they overflow, what they absorb and
//! the sign of their zeros. So how an output is made decides what it must keep at edges.

use crate::edges::Reach;
use crate::flow::Flow;
use crate::memory;
use crate::planting::Planted;
use crate::values::{Data, Number};
use opsmith_builder::Result;

/// A result that should be zero is only rounding error. Its scale counts as this, at most.
pub const NOISE_SCALE: f64 = 0.01;

/// A few nudges do not find the worst that rounding can do.
const MARGIN: f64 = 4.0;

/// The error of a sum grows with the number of its terms. This many stay within the tolerance.
const ORDINARY_TERMS: usize = 1 << 14;

/// Equal terms all round the same way, and edges make many of them.
const EQUAL_TERMS: usize = 1 << 10;

/// What that may make of the tolerance, at most.
const WIDEST: f64 = 0.1;

/// The size of a typical element. One that is small by cancellation has the error of those.
pub fn scale<'a>(samples: impl Iterator<Item = &'a Data> + Clone) -> Result<f64> {
    let size = |number| match number {
        Number::Float(float) => Some(float.norm()).filter(|size| size.is_normal()),
        Number::Integer(_) => None,
    };
    let numbers = || samples.clone().flat_map(|data| data.numbers());
    let mut sizes = memory::reserve(numbers().filter_map(size).count())?;
    sizes.extend(numbers().filter_map(size));
    if sizes.is_empty() {
        return Ok(NOISE_SCALE);
    }
    let middle = sizes.len() / 2;
    Ok(*sizes.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The scale that covers the step to `nudged`, which came of moving the inputs by `tolerance`.
/// Rounding error then changes wholly, and a result that is truly small changes little.
pub fn noise_scale(expected: &Data, nudged: &Data, tolerance: f64) -> f64 {
    let mut longest = 0f64;
    for pair in expected.numbers().zip(nudged.numbers()) {
        if let (Number::Float(expected), Number::Float(nudged)) = pair {
            longest = longest.max((expected - nudged).norm());
        }
    }
    (MARGIN * longest / tolerance).min(NOISE_SCALE)
}

/// What an output must do where either of its two values is infinite or NaN.
#[derive(Clone, Copy)]
enum NonFinite {
    BeEqual,
    BothBeSo,
    Nothing,
}

/// How two values of one output are compared in one trial.
#[derive(Clone, Copy)]
pub struct Agreement {
    relative: f64,
    scale: f64,
    tells_zeros_apart: bool,
    non_finite: NonFinite,
    /// Whether rounding may explain a difference.
    pub may_be_regrouped: bool,
}

impl Agreement {
    /// That of ordinary inputs, for an output that was made as `old` says.
    pub fn ordinary(tolerance: f64, scale: f64, old: Flow) -> Self {
        Self {
            relative: widened(tolerance, old.terms, ORDINARY_TERMS),
            scale,
            tells_zeros_apart: false,
            non_finite: NonFinite::BeEqual,
            may_be_regrouped: false,
        }
    }

    /// That of inputs with edges, if they show anything. The longest has `length` elements.
    pub fn at_edges(
        tolerance: f64,
        scale: f64,
        [old, new]: [Flow; 2],
        planted: Planted,
        length: usize,
    ) -> Option<Self> {
        if old.has_promises && (planted.reach > Reach::Small || planted.has_non_finite) {
            return None;
        }
        let is_reduced = old.is_reduced() || new.is_reduced();
        // Regrouping keeps a chain. A rule that cancels its steps must be right everywhere.
        let may_be_regrouped = is_reduced || old.is_chained() && new.is_chained();
        // Reordering a loop and distributing a product may turn a zero. Neither drops an added zero.
        let may_turn_zeros = (is_reduced || may_be_regrouped && old.products != new.products)
            && new.added_zeros >= old.added_zeros;
        let exact = Self {
            tells_zeros_apart: !may_turn_zeros && !old.has_loose_zeros,
            ..Self::ordinary(tolerance, scale, old)
        };
        if !may_be_regrouped {
            return Some(exact);
        }
        // A product of matrices shows only in the inputs how long its sums may be.
        let terms = if is_reduced { old.terms.max(length) } else { 0 };
        Some(Self {
            relative: widened(tolerance, terms, EQUAL_TERMS),
            non_finite: match planted.reach {
                Reach::Small => NonFinite::BothBeSo,
                Reach::Large => NonFinite::Nothing,
                Reach::Extreme => return None,
            },
            may_be_regrouped,
            ..exact
        })
    }

    pub fn holds(&self, expected: Number, found: Number) -> bool {
        let (Number::Float(expected), Number::Float(found)) = (expected, found) else {
            return expected == found;
        };
        let parts = [(expected.re, found.re), (expected.im, found.im)];
        if expected.is_finite() && found.is_finite() {
            let is_other_zero =
                |(old, new): (f64, f64)| old == new && old.to_bits() != new.to_bits();
            // Halves, so that no size overflows.
            let (expected, found) = (expected / 2.0, found / 2.0);
            return (expected - found).norm()
                <= self.relative * (expected.norm() + self.scale / 2.0)
                && !(self.tells_zeros_apart && parts.into_iter().any(is_other_zero));
        }
        match self.non_finite {
            NonFinite::BeEqual => expected == found || expected.is_nan() && found.is_nan(),
            NonFinite::BothBeSo => expected.is_finite() == found.is_finite(),
            NonFinite::Nothing => true,
        }
    }
}

/// `tolerance` for a sum of `terms`, if it suits one of `usual` terms.
fn widened(tolerance: f64, terms: usize, usual: usize) -> f64 {
    let widened = tolerance * terms as f64 / usual as f64;
    widened.min(WIDEST).max(tolerance)
}

/// Whether the step from `expected` to `nudged` is about as long as that to `found`, or longer.
pub fn explains(expected: Number, nudged: Number, found: Number) -> bool {
    let (Number::Float(expected), Number::Float(nudged), Number::Float(found)) =
        (expected, nudged, found)
    else {
        return nudged != expected;
    };
    if expected.is_finite() != nudged.is_finite() {
        return true;
    }
    if expected == found {
        // They are the two zeros.
        return nudged.re.to_bits() != expected.re.to_bits()
            || nudged.im.to_bits() != expected.im.to_bits();
    }
    expected.is_finite() && (found - expected).norm() <= MARGIN * (nudged - expected).norm()
}
