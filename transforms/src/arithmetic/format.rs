//! The layouts of floats, and conversions between them in integer arithmetic.

use super::number::Number;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Element::{self, F32, F64, I32, I64};
use opsmith_builder::model::ScalarOp;

/// The rounding modes of `arith.truncf`, in MLIR's order.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    NearestEven,
    Downward,
    Upward,
    TowardZero,
    NearestAway,
}

/// Which codes are no finite numbers.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The greatest exponent holds the infinities and NaN.
    Ieee,
    /// The greatest magnitude is NaN.
    GreatestIsNan,
    /// What would be a negative zero is NaN.
    NegativeZeroIsNan,
    None,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    exponent_bits: i64,
    fraction_bits: i64,
    bias: i64,
    specials: Specials,
}

/// Each type, with the fields of its format.
const FORMATS: [(&str, i64, i64, i64, Specials); 15] = [
    ("f64", 11, 52, 1023, Specials::Ieee),
    ("f32", 8, 23, 127, Specials::Ieee),
    ("bf16", 8, 7, 127, Specials::Ieee),
    ("f16", 5, 10, 15, Specials::Ieee),
    ("f8E5M2", 5, 2, 15, Specials::Ieee),
    ("f8E4M3", 4, 3, 7, Specials::Ieee),
    ("f8E3M4", 3, 4, 3, Specials::Ieee),
    ("f8E4M3FN", 4, 3, 7, Specials::GreatestIsNan),
    ("f8E8M0FNU", 8, 0, 127, Specials::GreatestIsNan),
    ("f8E5M2FNUZ", 5, 2, 16, Specials::NegativeZeroIsNan),
    ("f8E4M3FNUZ", 4, 3, 8, Specials::NegativeZeroIsNan),
    ("f8E4M3B11FNUZ", 4, 3, 11, Specials::NegativeZeroIsNan),
    ("f6E3M2FN", 3, 2, 3, Specials::None),
    ("f6E2M3FN", 2, 3, 1, Specials::None),
    ("f4E2M1FN", 2, 1, 1, Specials::None),
];

/// The bits of 2^-127, the least value of `f8E8M0FNU`, as an `f32`.
const LEAST_SCALE: i64 = 1 << 22;

impl Format {
    const fn at(row: usize) -> Self {
        let (_, exponent_bits, fraction_bits, bias, specials) = FORMATS[row];
        Self {
            exponent_bits,
            fraction_bits,
            bias,
            specials,
        }
    }

    const DOUBLE: Self = Self::at(0);
    const SINGLE: Self = Self::at(1);

    /// The format of the elements of `of`.
    pub fn of(of: TypeRef) -> Option<Self> {
        let find = |name: &str| FORMATS.iter().position(|row| row.0 == name).map(Self::at);
        match of.element() {
            Some(element) => find(element.mlir_name()),
            None => find(&of.element_type().to_string()),
        }
    }

    /// The format of the elements of `of`, if they are floats of at most 8 bits.
    pub fn small(of: TypeRef) -> Option<Self> {
        match of.element() {
            Some(_) => None,
            None => Self::of(of),
        }
    }

    /// Whether it holds only powers of two, with no sign and no zero.
    pub fn is_scale(self) -> bool {
        self.fraction_bits == 0
    }

    pub fn bits(self) -> i64 {
        self.magnitude_bits() + i64::from(!self.is_scale())
    }

    fn magnitude_bits(self) -> i64 {
        self.exponent_bits + self.fraction_bits
    }

    fn magnitude_mask(self) -> i64 {
        i64::MAX >> (63 - self.magnitude_bits())
    }

    /// The code of the greatest finite value.
    fn greatest(self) -> i64 {
        match self.specials {
            Specials::Ieee => self.magnitude_mask() - (1 << self.fraction_bits),
            Specials::GreatestIsNan => self.magnitude_mask() - 1,
            Specials::NegativeZeroIsNan | Specials::None => self.magnitude_mask(),
        }
    }

    /// The `f32` that the `i8` `code` stands for, in a small format.
    pub fn decode<'a, 'f>(self, code: Number<'a, 'f>) -> Number<'a, 'f> {
        let single = Self::SINGLE;
        let code = code.convert(ScalarOp::ExtUI, I32);
        let magnitude = code & self.magnitude_mask();
        let normal = (magnitude << (single.fraction_bits - self.fraction_bits))
            + ((single.bias - self.bias) << single.fraction_bits);
        let (infinity, nan) = (single.greatest() + 1, i64::from(f32::NAN.to_bits()));
        let mut bits = if self.is_scale() {
            normal.max(LEAST_SCALE)
        } else {
            let unit = 2f64.powi((1 - self.bias - self.fraction_bits) as i32);
            let subnormal = magnitude.convert(ScalarOp::SIToFP, F32) * unit;
            let subnormal = subnormal.convert(ScalarOp::Bitcast, I32);
            normal.unless(magnitude.below(1 << self.fraction_bits), subnormal)
        };
        bits = match self.specials {
            Specials::Ieee => bits
                .unless(magnitude.above(self.greatest()), infinity)
                .unless(magnitude.above(self.greatest() + 1), nan),
            Specials::GreatestIsNan => bits.unless(magnitude.above(self.greatest()), nan),
            Specials::NegativeZeroIsNan => bits.unless(code.equals(self.greatest() + 1), nan),
            Specials::None => bits,
        };
        (bits | (code >> self.magnitude_bits()) << 31).convert(ScalarOp::Bitcast, F32)
    }

    /// The code of `float`, which is of a wider format, as an integer of the element `to`.
    ///
    /// What rounds past the greatest value becomes infinite, or NaN if the format has no infinity.
    /// With neither, it becomes the greatest value, and so does NaN.
    pub fn encode<'a, 'f>(
        self,
        float: Number<'a, 'f>,
        rounding: Rounding,
        to: Element,
    ) -> Number<'a, 'f> {
        // The least scales are subnormal in `f32`.
        let (source, wide, word) = if self.is_scale() || float.element() == Some(F64) {
            (Self::DOUBLE, F64, I64)
        } else {
            (Self::SINGLE, F32, I32)
        };
        let float = float.convert(ScalarOp::ExtF, wide);
        let bits = float.convert(ScalarOp::Bitcast, word);
        let (magnitude, is_negative) = (bits & source.magnitude_mask(), bits.below(0));
        // Whether a magnitude between two codes may take the greater.
        let may_grow = match rounding {
            Rounding::NearestEven | Rounding::NearestAway => is_negative.like(1),
            Rounding::Downward => is_negative,
            Rounding::Upward => !is_negative,
            Rounding::TowardZero => is_negative.like(0),
        };
        let rounded = self.round(source, magnitude, rounding, may_grow);
        let (greatest, is_nan) = (self.greatest(), magnitude.above(source.greatest() + 1));
        let beyond = greatest + i64::from(self.specials != Specials::None);
        let limit =
            (bits.like(greatest)).unless(may_grow | magnitude.above(source.greatest()), beyond);
        let mut code = rounded.min(limit);
        if self.specials == Specials::Ieee {
            code = code.unless(is_nan, self.magnitude_mask());
        }
        let signed = code | (bits >> source.magnitude_bits()) << self.magnitude_bits();
        let code = match self.specials {
            _ if self.is_scale() => code,
            Specials::NegativeZeroIsNan => signed.unless(code.equals(0), 0),
            _ => signed,
        };
        code.convert(ScalarOp::TruncI, to)
    }

    /// The code of a `magnitude` of the format `source`, as if exponents had no upper limit.
    fn round<'a, 'f>(
        self,
        source: Self,
        magnitude: Number<'a, 'f>,
        rounding: Rounding,
        may_grow: Number<'a, 'f>,
    ) -> Number<'a, 'f> {
        // Less one, an exponent is what a code has beside its significand, subnormal or not.
        let exponent = (magnitude >> source.fraction_bits).max(1) - 1;
        let significand = magnitude - (exponent << source.fraction_bits);
        let own = exponent + (self.bias - source.bias);
        let shortfall = if self.is_scale() {
            own.like(0)
        } else {
            own.min(0)
        };
        let lost = (own.like(source.fraction_bits - self.fraction_bits) - shortfall)
            .min(source.fraction_bits + 2);
        let unit = own.like(1) << lost;
        let increment = match rounding {
            Rounding::NearestEven => (unit >> 1) - 1 + ((significand >> lost) & 1),
            Rounding::NearestAway => unit >> 1,
            _ => own.like(0).unless(may_grow, unit - 1),
        };
        (((own - shortfall) << self.fraction_bits) + ((significand + increment) >> lost)).max(0)
    }
}
