//! Ops that give the same values as in plain loops, in fewer instructions.

use super::real::{Real, Term};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::FloatPredicate::{Oge, Ogt, Ole, Olt, Ord};
use opsmith_builder::{Result, Value};

impl<'f> Real<'_, 'f> {
    /// By repeated squaring from the lowest bit, which is the order that `powi` rounds in.
    pub fn power(&self, x: Value<'f>, exponent: i128) -> Result<Value<'f>> {
        let (mut product, mut square) = (1.0.value(self)?, x);
        for bit in 0..i128::BITS - exponent.abs().leading_zeros() {
            if bit > 0 {
                square = self.multiply(square, square)?;
            }
            if exponent.abs() >> bit & 1 == 1 {
                product = self.multiply(product, square)?;
            }
        }
        if exponent < 0 {
            return self.divide(1.0, product);
        }
        Ok(product)
    }

    /// `fmod`, on a CPU that fuses multiply-adds. What is left is a float, so the one rounding loses nothing.
    pub fn modulo(&self, x: Value<'f>, y: Value<'f>) -> Result<Value<'f>> {
        let (builder, size, step) = (self.builder, self.size(x)?, self.size(y)?);
        let quotient = self.divide(size, step)?;
        let steps = builder.apply(ScalarOp::Trunc, &[quotient])?;
        let back = builder.apply(ScalarOp::NegF, &[steps])?;
        let left = builder.apply(ScalarOp::Fma, &[back, step, size])?;
        // The quotient may have been rounded up to a whole number.
        let left = self.choose((left, Olt, 0.0), self.add(left, step)?, left)?;
        // An infinite step makes this NaN, which is out of reach.
        let measure = self.multiply_add(step, 0.0, quotient)?;
        let reach = (measure, 2f64.powi(self.fraction_bits()));
        self.or_far(ScalarOp::RemF, &[x, y], reach, self.with_sign(left, x)?)
    }

    /// The maximum or minimum of `x` and a constant.
    pub fn bound(&self, is_maximum: bool, x: Value<'f>, bound: f64) -> Result<Value<'f>> {
        // The two zeros compare equal, and one of them must win.
        let wins_ties = bound == 0.0 && bound.is_sign_positive() == is_maximum;
        let beyond = match (is_maximum, wins_ties) {
            _ if bound.is_nan() => return self.choose((x, Ord, x), bound, x),
            (true, true) => Ole,
            (true, false) => Olt,
            (false, true) => Oge,
            (false, false) => Ogt,
        };
        self.limit(x, beyond, bound)
    }

    /// x86's instruction returns its second operand for NaN and for two zeros. Both orders agree
    /// otherwise, so joining their bits keeps a NaN and leaves only the sign of zero to settle.
    pub fn extreme(&self, is_maximum: bool, a: Value<'f>, b: Value<'f>) -> Result<Value<'f>> {
        let (builder, beyond) = (self.builder, if is_maximum { Olt } else { Ogt });
        let orders = [
            self.bits(self.limit(a, beyond, b)?)?,
            self.bits(self.limit(b, beyond, a)?)?,
        ];
        if is_maximum && self.suits_avx512() {
            let magnitude = self.bits((-0.0).value(self)?)?;
            let magnitude = builder.apply_with(ScalarOp::XorI, magnitude, -1)?;
            return self.float(self.majority([orders[0], orders[1], magnitude])?);
        }
        let either = builder.apply(ScalarOp::OrI, &orders)?;
        if !is_maximum {
            return self.float(either);
        }
        // Where they differ, this is a NaN or `-0 - -0`. Elsewhere it takes nothing away.
        let differing = builder.apply(ScalarOp::XorI, &orders)?;
        self.subtract(self.float(either)?, self.float(differing)?)
    }
}
