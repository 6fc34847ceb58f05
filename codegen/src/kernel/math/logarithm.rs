//! `log` and its kin. Each writes its argument as `m 2^n`, with `m` within a factor `sqrt 2` of 1.

use super::real::{Real, Term};
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Olt};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Result, Value};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_E};

/// `(log(m) - 2 s) / s^3` in `s^2`, where `s = (m - 1) / (m + 1)`.
const LOG_SINGLE: &[f64] = &[0.66666776, 0.39977583, 0.29870805];
const LOG_DOUBLE: &[f64] = &[
    0.6666666666666734,
    0.3999999999941657,
    0.2857142874205632,
    0.22222198601143056,
    0.18183563100574626,
    0.15314077416444905,
    0.14795717149619117,
];

impl<'f> Real<'_, 'f> {
    /// `n` and `log(m)`, if `x` is positive and finite.
    fn split(&self, x: Value<'f>) -> Result<[Value<'f>; 2]> {
        let (builder, width) = (self.builder, self.fraction_bits());
        let is_subnormal = (
            x,
            Olt,
            self.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE),
        );
        let normal = self.choose(is_subnormal, self.multiply(x, 2f64.powi(width))?, x)?;
        let least = self.bits(FRAC_1_SQRT_2.value(self)?)?;
        let above = builder.apply(ScalarOp::SubI, &[self.bits(normal)?, least])?;
        let fraction = builder.apply_with(ScalarOp::AndI, above, (1 << width) - 1)?;
        let m = self.float(builder.apply(ScalarOp::AddI, &[fraction, least])?)?;

        let n = builder.apply_with(ScalarOp::ShrSI, above, width.into())?;
        // Only AVX-512 converts vectors of 64-bit integers.
        let n = match n.element() {
            Some(Element::I64) => builder.convert(ScalarOp::TruncI, n, Element::I32)?,
            _ => n,
        };
        let n = builder.op(ScalarOp::SIToFP).operands(&[n]).value(self.of)?;
        let n = self.choose(is_subnormal, self.subtract(n, f64::from(width))?, n)?;

        // `2 s` is `f - s f`, in which the greater term is exact.
        let f = self.subtract(m, 1.0)?;
        let s = self.divide(f, self.add(m, 1.0)?)?;
        let square = self.multiply(s, s)?;
        let rest = self.polynomial(square, self.pick(LOG_SINGLE, LOG_DOUBLE))?;
        let rest = self.multiply_add(square, rest, builder.apply(ScalarOp::NegF, &[f])?)?;
        Ok([n, self.multiply_add(s, rest, f)?])
    }

    /// `ordinary` where `x` is positive and finite, and the logarithm of `x` elsewhere.
    fn with_edges(&self, x: Value<'f>, ordinary: Value<'f>) -> Result<Value<'f>> {
        let result = self.choose((x, Olt, f64::INFINITY), ordinary, x)?;
        let result = self.choose((x, Oeq, 0.0), f64::NEG_INFINITY, result)?;
        self.choose((x, Olt, 0.0), f64::NAN, result)
    }

    pub fn log(&self, x: Value<'f>) -> Result<Value<'f>> {
        let [n, rest] = self.split(x)?;
        self.with_edges(x, self.multiply_add(n, LN_2, rest)?)
    }

    pub fn log2(&self, x: Value<'f>) -> Result<Value<'f>> {
        let [n, rest] = self.split(x)?;
        self.with_edges(x, self.multiply_add(rest, LOG2_E, n)?)
    }

    pub fn log10(&self, x: Value<'f>) -> Result<Value<'f>> {
        // The spare bits make a power of ten give a whole number.
        self.in_double([x], |wide, [x]| wide.multiply(wide.log(x)?, LOG10_E))
    }

    pub fn log1p(&self, x: Value<'f>) -> Result<Value<'f>> {
        let sum = self.add(x, 1.0)?;
        let [n, rest] = self.split(sum)?;
        // What the sum rounded away, times the slope of the logarithm.
        let lost = self.divide(self.subtract(x, self.subtract(sum, 1.0)?)?, sum)?;
        let result = self.multiply_add(n, LN_2, self.add(rest, lost)?)?;
        self.choose((x, Oeq, 0.0), x, self.with_edges(sum, result)?)
    }
}
