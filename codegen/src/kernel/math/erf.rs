//! `erf` on `f32`, with no branch, division or exponential.

use super::real::Real;
use opsmith_builder::model::plan::FloatPredicate::Ogt;
use opsmith_builder::{Result, Value};

/// `u / x - 1` for `x` up to 4, where `erfc(x) = (1 - u / 8) ^ 8`. That root of `erfc` is smooth
/// enough for one polynomial.
const ROOT: &[f64] = &[
    0.12837917,
    0.5570428,
    0.016713295,
    -0.052716415,
    -0.001489326,
    0.0041011665,
    -0.0007105534,
    3.835842e-5,
];

impl<'f> Real<'_, 'f> {
    pub fn erf(&self, x: Value<'f>) -> Result<Value<'f>> {
        let size = self.limit(self.size(x)?, Ogt, 4.0)?;
        let mut u = self.multiply_add(self.polynomial(size, ROOT)?, size, size)?;
        // `(1 - u / k) ^ 2` is `1 - (u - u u / 2k) / (k / 2)`, which squares without cancelling.
        for k in [8.0, 4.0, 2.0] {
            u = self.multiply_add(self.multiply(u, -0.5 / k)?, u, u)?;
        }
        self.with_sign(u, x)
    }
}
