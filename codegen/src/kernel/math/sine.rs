//! `sin`, `cos` and `tan` on `f32`. They work in `f64`, which has the bits to take away many half turns.

use super::real::Real;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Result, Value};
use std::f64::consts::FRAC_1_PI;

/// `sin(r) / r` in `r^2`, for `|r| <= pi / 2`.
const SINE: &[f64] = &[
    1.0,
    -0.16666659546546808,
    0.008333066137943618,
    -0.0001980959443557166,
    2.605760842941389e-6,
];

/// Pi in two parts. The first has 31 bits, so its products are exact up to [`REACH`].
const PI: [f64; 2] = [3.1415926534682512, 1.2154201013012384e-10];
const REACH: f64 = 2_097_152.0;

impl<'f> Real<'_, 'f> {
    pub fn sin(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.or_far(ScalarOp::Sin, &[x], (x, REACH), self.wave(x, 0.0)?)
    }

    pub fn cos(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.or_far(ScalarOp::Cos, &[x], (x, REACH), self.wave(x, 0.5)?)
    }

    pub fn tan(&self, x: Value<'f>) -> Result<Value<'f>> {
        let near = self.divide(self.wave(x, 0.0)?, self.wave(x, 0.5)?)?;
        self.or_far(ScalarOp::Tan, &[x], (x, REACH), near)
    }

    /// `sin(x + phase * pi)`
    fn wave(&self, x: Value<'f>, phase: f64) -> Result<Value<'f>> {
        let builder = self.builder;
        let x = builder.convert(ScalarOp::ExtF, x, Element::F64)?;
        let wide = Self::new(builder, self.target, x.type_ref());
        let carrier = wide.add(wide.multiply_add(x, FRAC_1_PI, phase)?, wide.rounder())?;
        let turns = wide.subtract(wide.subtract(carrier, wide.rounder())?, phase)?;
        let r = wide.multiply_add(turns, -PI[1], wide.multiply_add(turns, -PI[0], x)?)?;
        let sine = wide.multiply(r, wide.polynomial(wide.multiply(r, r)?, SINE)?)?;
        let odd = builder.apply_with(ScalarOp::ShlI, wide.bits(carrier)?, 63)?;
        let sine = wide.float(builder.apply(ScalarOp::XorI, &[wide.bits(sine)?, odd])?)?;
        builder.convert(ScalarOp::TruncF, sine, Element::F32)
    }
}
