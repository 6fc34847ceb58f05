//! `atan2` and its kin. Each comes down to the arctangent of a ratio from 0 to 1.

use super::real::{Real, Term};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Ogt, Olt};
use opsmith_builder::{Result, Value};
use std::f64::consts::{FRAC_PI_2, PI};

/// `(atan(t) - t) / t^3` in `t^2`. These two interpolate it at Chebyshev points.
const SINGLE: &[f64] = &[
    -0.3333333,
    0.1999974,
    -0.14278568,
    0.110337645,
    -0.0865688,
    0.06250169,
    -0.03587154,
    0.013507771,
    -0.0023869972,
];
const DOUBLE: &[f64] = &[
    -0.3333333333333333,
    0.19999999999999554,
    -0.14285714285648404,
    0.11111111107234799,
    -0.09090908969557403,
    0.07692305354678655,
    -0.06666636435777692,
    0.05882074956371294,
    -0.05261265735709454,
    0.04752086773576656,
    -0.04308119655330471,
    0.03872640214042632,
    -0.033750132001619734,
    0.027567942297344678,
    -0.020238706986393514,
    0.012756172907694298,
    -0.006575683344151699,
    0.002622977891906089,
    -0.0007518472526973822,
    0.0001368724853148122,
    -1.1832505417555692e-05,
];

impl<'f> Real<'_, 'f> {
    pub fn atan2(&self, y: Value<'f>, x: Value<'f>) -> Result<Value<'f>> {
        let (up, across) = (self.size(y)?, self.size(x)?);
        let is_steep = (up, Ogt, across);
        let less = self.choose(is_steep, across, up)?;
        let more = self.choose(is_steep, up, across)?;
        // Two zeros and two infinities have no quotient.
        let of_equals = self.choose((more, Oeq, 0.0), 0.0, 1.0)?;
        let t = self.choose((less, Oeq, more), of_equals, self.divide(less, more)?)?;
        let square = self.multiply(t, t)?;
        let rest = self.multiply(square, self.polynomial(square, self.pick(SINGLE, DOUBLE))?)?;
        let angle = self.multiply_add(t, rest, t)?;
        let angle = self.choose(is_steep, self.subtract(FRAC_PI_2, angle)?, angle)?;
        let is_left = (self.with_sign(1.0.value(self)?, x)?, Olt, 0.0);
        self.with_sign(self.choose(is_left, self.subtract(PI, angle)?, angle)?, y)
    }

    pub fn atan(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.atan2(x, 1.0.value(self)?)
    }

    pub fn asin(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.in_double([x], |wide, [x]| wide.atan2(x, wide.other_leg(x)?))
    }

    pub fn acos(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.in_double([x], |wide, [x]| wide.atan2(wide.other_leg(x)?, x))
    }

    /// `sqrt(1 - x^2)`
    fn other_leg(&self, x: Value<'f>) -> Result<Value<'f>> {
        let square = self.subtract(1.0, self.multiply(x, x)?)?;
        self.builder.apply(ScalarOp::Sqrt, &[square])
    }
}
