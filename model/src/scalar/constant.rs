//! Scalar constants.

use super::Element;
use std::hash::{Hash, Hasher};

/// The value of a constant. Its element type is kept beside it.
#[derive(Clone, Copy, Debug)]
pub enum Constant {
    /// An integer, an index, or a `bool` as 0 or 1.
    Integer(i128),
    /// A float, or a complex number on the real axis.
    Float(f64),
}

impl Constant {
    /// The number `value` as a constant of `element`. An integer wraps.
    pub fn of(value: i128, element: Element) -> Self {
        if element.part().is_float() {
            return Self::Float(value as f64);
        }
        let (least, greatest) = element.range();
        Self::Integer(value.wrapping_sub(least).rem_euclid(greatest - least + 1) + least)
    }

    /// It as MLIR shows a constant of `element`, which is as if that were signed.
    pub(crate) fn signless(self, element: Element) -> Self {
        match self {
            Self::Integer(value) => Self::of(value, element.with_sign(true)),
            Self::Float(_) => self,
        }
    }

    fn key(self) -> (bool, i128) {
        match self {
            Self::Integer(value) => (false, value),
            Self::Float(value) => (true, value.to_bits().into()),
        }
    }
}

/// Floats compare by their bits, so that NaN equals itself and the two zeros differ.
impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// An associated constant of a type, such as `T::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the Rust constant of the same name")]
pub enum Limit {
    Min,
    Max,
    Infinity,
    NegInfinity,
    Nan,
    Epsilon,
    MinPositive,
}

impl Limit {
    /// Each limit by its name in Rust.
    pub const NAMES: [(&'static str, Self); 7] = [
        ("MIN", Self::Min),
        ("MAX", Self::Max),
        ("INFINITY", Self::Infinity),
        ("NEG_INFINITY", Self::NegInfinity),
        ("NAN", Self::Nan),
        ("EPSILON", Self::Epsilon),
        ("MIN_POSITIVE", Self::MinPositive),
    ];

    /// Its value. Integers have only `Min` and `Max`.
    pub(crate) fn value(self, element: Element) -> Constant {
        let (fraction_bits, greatest_exponent) = match element {
            Element::F16 => (10, 15),
            Element::BF16 => (7, 127),
            Element::F32 => (23, 127),
            Element::F64 => (52, 1023),
            _ if self == Self::Min => return Constant::Integer(element.range().0),
            _ => return Constant::Integer(element.range().1),
        };
        let epsilon = 2f64.powi(-fraction_bits);
        let greatest = (2.0 - epsilon) * 2f64.powi(greatest_exponent);
        Constant::Float(match self {
            Self::Min => -greatest,
            Self::Max => greatest,
            Self::Infinity => f64::INFINITY,
            Self::NegInfinity => f64::NEG_INFINITY,
            Self::Nan => f64::NAN,
            Self::Epsilon => epsilon,
            Self::MinPositive => 2f64.powi(1 - greatest_exponent),
        })
    }
}

/// As a literal in a pattern compares: a whole number equals the float of that value.
impl PartialEq<i64> for Constant {
    fn eq(&self, literal: &i64) -> bool {
        *self == Self::Integer((*literal).into()) || *self == Self::Float(*literal as f64)
    }
}

/// A float equals the literal, or the literal rounded to `f32`.
impl PartialEq<f64> for Constant {
    fn eq(&self, literal: &f64) -> bool {
        *self == Self::Float(*literal) || *self == Self::Float((*literal as f32).into())
    }
}

impl PartialEq<bool> for Constant {
    fn eq(&self, literal: &bool) -> bool {
        *self == Self::Integer((*literal).into())
    }
}
