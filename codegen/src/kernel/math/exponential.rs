//! `exp` and its kin. Each writes its argument as `n ln 2 + r`, with `n` whole and `|r| <= ln 2 / 2`.

use super::real::Real;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::FloatPredicate::{Ogt, Olt};
use opsmith_builder::{Result, Value};
use std::f64::consts::{LN_2, LOG2_E};

/// `exp(r)`. Both are also positive for all `|r| < 2`.
const EXP_SINGLE: &[f64] = &[
    1.0,
    0.9999997,
    0.49999148,
    0.1666765,
    0.041898157,
    0.008289483,
];
const EXP_DOUBLE: &[f64] = &[
    1.0,
    1.0,
    0.5000000000000011,
    0.16666666666666458,
    0.04166666666652842,
    0.00833333333347388,
    0.0013888888943853611,
    0.0001984126954070954,
    2.480149297956143e-5,
    2.7557561896336287e-6,
    2.763027061604828e-7,
    2.5006498745099496e-8,
];

/// `(exp(r) - 1) / r`
const EXPM1_SINGLE: &[f64] = &[
    1.0,
    0.49999997,
    0.16666546,
    0.041667435,
    0.008366259,
    0.0013870646,
];
const EXPM1_DOUBLE: &[f64] = &[
    1.0,
    0.5000000000000006,
    0.16666666666666646,
    0.04166666666657611,
    0.008333333333361836,
    0.0013888888931458342,
    0.00019841269766954477,
    2.4801505519703902e-5,
    2.75573721090551e-6,
    2.762592633538102e-7,
    2.5063294740107735e-8,
];

/// A whole number.
struct Whole<'f> {
    n: Value<'f>,
    /// A float with `n` and an offset in its low bits.
    carrier: Value<'f>,
}

impl<'f> Real<'_, 'f> {
    /// The whole number nearest to `x * factor`.
    fn nearest(&self, x: Value<'f>, factor: f64, offset: f64) -> Result<Whole<'f>> {
        let carrier = self.multiply_add(x, factor, self.rounder() + offset)?;
        let n = self.subtract(carrier, self.rounder() + offset)?;
        Ok(Whole { n, carrier })
    }

    /// `x - n ln 2`
    fn remainder(&self, x: Value<'f>, n: Value<'f>) -> Result<Value<'f>> {
        // The first part of `ln 2` has few enough bits for its product with `n` to be exact.
        let (high, low) = self.pick(
            (0.693359375, LN_2 - 0.693359375),
            (0.6931471803691238, 1.9082149292705877e-10),
        );
        self.multiply_add(n, -low, self.multiply_add(n, -high, x)?)
    }

    fn clamp(&self, x: Value<'f>, low: f64, high: f64) -> Result<Value<'f>> {
        self.limit(self.limit(x, Olt, low)?, Ogt, high)
    }

    pub fn exp(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.exponential(x, LOG2_E, |real, x, n| real.remainder(x, n))
    }

    pub fn exp2(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.exponential(x, 1.0, |real, x, n| {
            real.multiply(real.subtract(x, n)?, LN_2)
        })
    }

    /// `2 ^ (x * factor)`. `remainder` makes `r` of `x` and `n`.
    fn exponential(
        &self,
        x: Value<'f>,
        factor: f64,
        remainder: impl Fn(&Real<'_, 'f>, Value<'f>, Value<'f>) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let (builder, coefficients) = (self.builder, self.pick(EXP_SINGLE, EXP_DOUBLE));
        if self.suits_avx512() {
            let n = self.nearest(x, factor, 0.0)?.n;
            // A huge `x` leaves nonsense in `r`. Without its top exponent bit that is below 2, so the
            // polynomial is positive and finite, and `n` alone makes zero, infinity or NaN.
            let r = self.bits(remainder(self, x, n)?)?;
            let r = builder.apply_with(ScalarOp::AndI, r, !(1 << self.pick(30, 62)))?;
            return self.scale(self.polynomial(self.float(r)?, coefficients)?, n);
        }
        self.unless_far(x, (self.bias() - 2.0) / factor, |real, is_far| {
            let builder = real.builder;
            if is_far.is_none() {
                let Whole { n, carrier } = real.nearest(x, factor, 0.0)?;
                let power = real.bits(real.polynomial(remainder(real, x, n)?, coefficients)?)?;
                let exponent = real.bits(real.with_exponent(real.bits(carrier)?)?)?;
                return real.float(builder.apply(ScalarOp::AddI, &[power, exponent])?);
            }
            let most = real.bias() + 2.0;
            let least = -most - f64::from(real.fraction_bits());
            let x = real.clamp(x, least / factor, most / factor)?;
            let Whole { n, carrier } = real.nearest(x, factor, 2.0 * real.bias())?;
            // Two factors reach the subnormals and infinity, where one would leave the exponent's range.
            let both = real.bits(carrier)?;
            let first = builder.apply_with(ScalarOp::ShrUI, both, 1)?;
            let second = builder.apply(ScalarOp::SubI, &[both, first])?;
            let power = real.polynomial(remainder(real, x, n)?, coefficients)?;
            let power = real.multiply(power, real.with_exponent(first)?)?;
            real.multiply(power, real.with_exponent(second)?)
        })
    }

    pub fn expm1(&self, x: Value<'f>) -> Result<Value<'f>> {
        let clamped = self.clamp(x, -40.0, (self.bias() + 1.25) * LN_2)?;
        // Half of `2 ^ n` is finite wherever the result is.
        let Whole { n, carrier } = self.nearest(clamped, LOG2_E, self.bias() - 1.0)?;
        let (r, half) = (
            self.remainder(clamped, n)?,
            self.with_exponent(self.bits(carrier)?)?,
        );
        let rest = self.polynomial(r, &self.pick(EXPM1_SINGLE, EXPM1_DOUBLE)[1..])?;
        let rest = self.multiply_add(self.multiply(r, r)?, rest, r)?;
        let half = self.multiply_add(rest, half, self.subtract(half, 0.5)?)?;
        // Halving would lose the last bit of a subnormal, and the sum the sign of zero.
        self.choose((self.size(x)?, Olt, 1e-20), x, self.add(half, half)?)
    }

    /// `e / (e + 2)` with `e = exp(2 |x|) - 1`, which keeps its precision near zero.
    pub fn tanh(&self, x: Value<'f>) -> Result<Value<'f>> {
        let size = self.limit(self.size(x)?, Ogt, self.pick(10.0, 20.0))?;
        let Whole { n, carrier } = self.nearest(size, 2.0 * LOG2_E, self.bias())?;
        // This is `r / 2`. One step is enough: as `n` grows, `tanh` flattens faster than it errs.
        let half = self.multiply_add(n, -LN_2 / 2.0, size)?;
        let coefficients = self.pick(EXPM1_SINGLE, EXPM1_DOUBLE).iter().zip(1..);
        let coefficients: Vec<_> = coefficients
            .map(|(coefficient, power)| coefficient * 2f64.powi(power))
            .collect();
        let scale = self.with_exponent(self.bits(carrier)?)?;
        let e = self.multiply_add(
            self.multiply(half, scale)?,
            self.polynomial(half, &coefficients)?,
            self.subtract(scale, 1.0)?,
        )?;
        self.with_sign(self.divide(e, self.add(e, 2.0)?)?, x)
    }
}
