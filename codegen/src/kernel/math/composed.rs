//! Functions on `f32` that are formulas of `exp` and `log`. In `f64`, those have bits to spare for what cancels.

use super::real::Real;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::ScalarOp::Sqrt;
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Ogt, Olt, Une};
use opsmith_builder::{Result, Value};

/// Below this, each odd function here is its argument as far as `f32` shows.
const TINY: f64 = 1e-5;

/// Each `f32` from here on is an even number.
const EVEN: f64 = 33_554_432.0;

impl<'f> Real<'_, 'f> {
    pub fn pow(&self, x: Value<'f>, y: Value<'f>) -> Result<Value<'f>> {
        let size = self.in_double([self.size(x)?, y], |wide, [size, y]| {
            // A power of one is one even if the exponent is infinite, as is any power of zero.
            let y = wide.choose((size, Oeq, 1.0), 0.0, y)?;
            let exponent = wide.choose((y, Oeq, 0.0), 0.0, wide.multiply(wide.log2(size)?, y)?)?;
            wide.exp2(exponent)
        })?;
        let count = self.limit(self.size(y)?, Ogt, EVEN)?;
        let half = self.multiply(count, 0.5)?;
        let of_whole = self.choose(
            (self.whole(half)?, Oeq, half),
            size,
            self.with_sign(size, x)?,
        )?;
        // A negative base has no other powers, but `-0` and minus infinity have.
        let finite = self.choose((x, Oeq, f64::NEG_INFINITY), 0.0, x)?;
        let of_other = self.choose((finite, Olt, 0.0), f64::NAN, size)?;
        self.choose((self.whole(count)?, Une, count), of_other, of_whole)
    }

    /// `x` to a small whole power, or to a half of either sign.
    pub fn simple_power(&self, x: Value<'f>, exponent: f64) -> Result<Value<'f>> {
        if exponent.fract() == 0.0 {
            return self.power(x, exponent as i128);
        }
        // Unlike their roots, the powers of `-0` and of minus infinity are positive.
        let root = self.size(self.builder.apply(Sqrt, &[x])?)?;
        let is_least = (x, Oeq, f64::NEG_INFINITY);
        self.power(
            self.choose(is_least, f64::INFINITY, root)?,
            exponent.signum() as i128,
        )
    }

    /// The whole number nearest to `size`, which is not negative.
    fn whole(&self, size: Value<'f>) -> Result<Value<'f>> {
        let least_whole = 2f64.powi(self.fraction_bits());
        let rounded = self.subtract(self.add(size, least_whole)?, least_whole)?;
        self.choose((size, Olt, least_whole), rounded, size)
    }

    pub fn cbrt(&self, x: Value<'f>) -> Result<Value<'f>> {
        let size = self.in_double([self.size(x)?], |wide, [size]| {
            wide.exp2(wide.multiply(wide.log2(size)?, 1.0 / 3.0)?)
        })?;
        self.with_sign(size, x)
    }

    pub fn sinh(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.odd(x, |wide, size| {
            let e = wide.exp(size)?;
            wide.multiply(wide.subtract(e, wide.divide(1.0, e)?)?, 0.5)
        })
    }

    pub fn cosh(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.in_double([self.size(x)?], |wide, [size]| {
            let e = wide.exp(size)?;
            wide.multiply(wide.add(e, wide.divide(1.0, e)?)?, 0.5)
        })
    }

    pub fn asinh(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.odd(x, |wide, size| wide.area(size, 1.0))
    }

    pub fn acosh(&self, x: Value<'f>) -> Result<Value<'f>> {
        let area = self.in_double([x], |wide, [x]| wide.area(x, -1.0))?;
        self.choose((x, Olt, 1.0), f64::NAN, area)
    }

    pub fn atanh(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.odd(x, |wide, size| {
            let ratio = wide.divide(wide.add(1.0, size)?, wide.subtract(1.0, size)?)?;
            wide.multiply(wide.log(ratio)?, 0.5)
        })
    }

    /// `log(x + sqrt(x^2 + shift))`
    fn area(&self, x: Value<'f>, shift: f64) -> Result<Value<'f>> {
        let square = self.multiply_add(x, x, shift)?;
        self.log(self.add(x, self.builder.apply(ScalarOp::Sqrt, &[square])?)?)
    }

    /// An odd function whose slope at zero is one. `of_size` gives it in `f64` for positive numbers.
    fn odd(
        &self,
        x: Value<'f>,
        of_size: impl Fn(&Real<'_, 'f>, Value<'f>) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let size = self.size(x)?;
        let result = self.in_double([size], |wide, [size]| of_size(wide, size))?;
        self.with_sign(self.choose((size, Olt, TINY), size, result)?, x)
    }
}
