//! Complex functions on pairs of `f64`. Zeros, infinities and branch cuts are those of C and NumPy.

use crate::arithmetic::number::Number;
use opsmith_builder::model::ScalarOp::*;
use std::f64::consts::LN_2;

/// Beyond this, `exp` and `cosh` overflow, though their product with a sine may not.
const GREATEST_EXPONENT: f64 = 709.0;

/// Beyond this, `tanh` rounds to one.
const FLAT_TANH: f64 = 22.0;

/// Numbers from `1 / SAFE_SIZE` to `SAFE_SIZE` can be squared. Others are first scaled by a power of two.
const SAFE_SIZE: f64 = 1e100;
const SCALE_EXPONENT: i32 = 600;

#[derive(Clone, Copy)]
pub struct Complex<'a, 'f> {
    pub re: Number<'a, 'f>,
    pub im: Number<'a, 'f>,
}

/// The power of two that brings `size` to where it can be squared.
fn scale_for<'a, 'f>(size: Number<'a, 'f>) -> Number<'a, 'f> {
    size.like(1.0)
        .unless(size.above(SAFE_SIZE), 2f64.powi(-SCALE_EXPONENT))
        .unless(size.below(1.0 / SAFE_SIZE), 2f64.powi(SCALE_EXPONENT))
}

/// `factor * exp(exponent) * last`, where the second alone may overflow.
fn times_large_exp<'a, 'f>(
    factor: Number<'a, 'f>,
    exponent: Number<'a, 'f>,
    last: f64,
) -> Number<'a, 'f> {
    let root = (exponent * 0.25).apply(Exp);
    factor * root * root * root * (root * last)
}

impl<'a, 'f> Complex<'a, 'f> {
    fn new(re: Number<'a, 'f>, im: Number<'a, 'f>) -> Self {
        Self { re, im }
    }

    fn unless(self, condition: Number<'a, 'f>, other: Self) -> Self {
        Self::new(
            self.re.unless(condition, other.re),
            self.im.unless(condition, other.im),
        )
    }

    fn constant(self, re: f64, im: f64) -> Self {
        Self::new(self.re.like(re), self.re.like(im))
    }

    fn scaled(self, factor: Number<'a, 'f>) -> Self {
        Self::new(self.re * factor, self.im * factor)
    }

    fn times(self, other: Self) -> Self {
        Self::new(
            self.re * other.re - self.im * other.im,
            self.re * other.im + self.im * other.re,
        )
    }

    fn conjugate(self) -> Self {
        Self::new(self.re, -self.im)
    }

    fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    fn over_i(self) -> Self {
        Self::new(self.im, -self.re)
    }

    fn size(self) -> Number<'a, 'f> {
        self.re.abs().max(self.im.abs())
    }

    fn norm(self) -> Number<'a, 'f> {
        self.re * self.re + self.im * self.im
    }

    /// The real part, or if both parts are zero, one that gives the same angle.
    pub fn off_origin(self) -> Number<'a, 'f> {
        let one = self.re.like(1.0).with_sign_of(self.re);
        self.re.unless(self.is_zero(), one)
    }

    pub fn angle(self) -> Number<'a, 'f> {
        self.im.apply_with(Atan2, self.off_origin())
    }

    fn is_zero(self) -> Number<'a, 'f> {
        self.size().equals(0.0)
    }

    fn is_infinite(self) -> Number<'a, 'f> {
        self.re.is_infinite() | self.im.is_infinite()
    }

    /// A power of two, and the absolute value times that.
    fn scaled_abs(self) -> (Number<'a, 'f>, Number<'a, 'f>) {
        let scale = scale_for(self.size());
        let abs = self.scaled(scale).norm().apply(Sqrt);
        (scale, abs.unless(self.is_infinite(), f64::INFINITY))
    }

    pub fn abs(self) -> Number<'a, 'f> {
        let (scale, abs) = self.scaled_abs();
        abs / scale
    }

    pub fn sign(self) -> Self {
        let (scale, abs) = self.scaled_abs();
        Self::new(self.re * scale / abs, self.im * scale / abs).unless(self.is_zero(), self)
    }

    /// Smith's quotient, with each side halved or enlarged where a sum or a product would leave the range.
    pub fn divide(self, divisor: Self) -> Self {
        let scale_of = |number: Self| {
            let size = number.size();
            size.like(1.0)
                .unless(size.above(f64::MAX / 2.0), 0.5)
                .unless(size.below(1e-290), 2f64.powi(110))
        };
        let (own_scale, other_scale) = (scale_of(self), scale_of(divisor));
        let (top, bottom) = (self.scaled(own_scale), divisor.scaled(other_scale));
        let is_steep = bottom.im.abs().above(bottom.re.abs());
        let [top, bottom] = [top, bottom].map(|side| side.unless(is_steep, side.over_i()));
        let slope = bottom.im / bottom.re;
        let length = bottom.re + bottom.im * slope;
        let quotient = Self::new(
            (top.re + top.im * slope) / length,
            (top.im - top.re * slope) / length,
        );
        let is_finite = self.size().is_finite();
        let at_zero = self.scaled(slope.like(f64::INFINITY));
        quotient
            .scaled(other_scale / own_scale)
            .unless(divisor.is_zero(), at_zero)
            .unless(
                is_finite & divisor.re.is_infinite() & divisor.im.is_infinite(),
                self.constant(0.0, 0.0),
            )
    }

    pub fn sqrt(self) -> Self {
        let (Self { re: x, im: y }, (scale, abs)) = (self, self.scaled_abs());
        let larger = ((x.abs() * scale + abs) * 0.5).apply(Sqrt) / scale.apply(Sqrt);
        let smaller = (y.abs() / (larger * 2.0)).unless(larger.equals(0.0), 0.0);
        Self::new(larger, smaller.with_sign_of(y))
            .unless(x.below(0.0), Self::new(smaller, larger.with_sign_of(y)))
            .unless(y.is_infinite(), Self::new(y.abs(), y))
    }

    pub fn rsqrt(self) -> Self {
        let root = self.sqrt();
        let abs = root.abs();
        let vanished = Self::new(abs.like(0.0), abs.like(0.0).with_sign_of(-self.im));
        Self::new(root.re / abs / abs, -root.im / abs / abs)
            .unless(self.is_zero(), self.constant(f64::INFINITY, f64::NAN))
            .unless(self.is_infinite(), vanished)
    }

    pub fn exp(self) -> Self {
        self.exp_with(self.re.apply(Exp))
    }

    /// The exponential, given its absolute value.
    fn exp_with(self, abs: Number<'a, 'f>) -> Self {
        let Self { re: x, im: y } = self;
        let [re, im] = [Cos, Sin].map(|name| {
            let factor = y.apply(name);
            (factor * abs).unless(x.above(GREATEST_EXPONENT), times_large_exp(factor, x, 1.0))
        });
        let at_infinity = Self::new(abs, y.like(f64::NAN).unless(x.below(0.0), 0.0));
        Self::new(re, im.unless(y.equals(0.0), y))
            .unless(x.is_infinite() & !y.is_finite(), at_infinity)
    }

    pub fn expm1(self) -> Self {
        let (Self { re: x, im: y }, exp) = (self, self.exp());
        let half_sine = (y * 0.5).apply(Sin);
        let near = x.apply(ExpM1) * y.apply(Cos) - half_sine * half_sine * 2.0;
        Self::new((exp.re - 1.0).unless(x.abs().below(1.0), near), exp.im)
    }

    pub fn log(self) -> Self {
        let (scale, abs) = self.scaled_abs();
        let shift = f64::from(SCALE_EXPONENT) * LN_2;
        let shift =
            (abs.like(0.0).unless(scale.below(1.0), shift)).unless(scale.above(1.0), -shift);
        let (larger, smaller) = (self.size(), self.re.abs().min(self.im.abs()));
        let near = ((larger - 1.0) * (larger + 1.0) + smaller * smaller).apply(Log1p) * 0.5;
        let is_near = larger.above(0.5) & larger.below(2.0);
        Self::new((abs.apply(Log) + shift).unless(is_near, near), self.angle())
    }

    pub fn log1p(self) -> Self {
        let Self { re: x, im: y } = self;
        let far = Self::new(x + 1.0, y).log();
        let near = (x * (x + 2.0) + y * y).apply(Log1p) * 0.5;
        Self::new(far.re.unless(self.size().below(0.5), near), far.im)
    }

    /// `even * cosh(x)` and `odd * sinh(x)`, where the factors are a sine and a cosine of `y`. A factor
    /// of zero outweighs whatever it multiplies.
    fn hyperbolic(self, [even, odd]: [Number<'a, 'f>; 2]) -> [Number<'a, 'f>; 2] {
        let x = self.re;
        let product = |factor: Number<'a, 'f>, name, signed: Number<'a, 'f>| {
            (factor * x.apply(name))
                .unless(
                    x.abs().above(GREATEST_EXPONENT),
                    times_large_exp(signed, x.abs(), 0.5),
                )
                .unless(factor.equals(0.0), signed)
        };
        let odd_product = product(odd, Sinh, odd * x.like(1.0).with_sign_of(x));
        [
            product(even, Cosh, even),
            odd_product.unless(x.equals(0.0) & !self.im.is_finite(), 0.0),
        ]
    }

    /// Whether the real part is infinite, and the imaginary part gives no direction.
    fn is_adrift(self) -> Number<'a, 'f> {
        self.re.is_infinite() & !self.im.is_finite()
    }

    pub fn sin(self) -> Self {
        let z = self.times_i();
        let [im, re] = z.hyperbolic([z.im.apply(Sin), z.im.apply(Cos)]);
        Self::new(re.unless(z.is_adrift(), z.re), im).over_i()
    }

    pub fn cos(self) -> Self {
        let z = self.times_i();
        let [re, im] = z.hyperbolic([z.im.apply(Cos), z.im.apply(Sin)]);
        Self::new(re.unless(z.is_adrift(), f64::INFINITY), im)
    }

    /// Kahan's formula, which subtracts nothing.
    pub fn tanh(self) -> Self {
        let Self { re: x, im: y } = self;
        let (tangent, sinh) = (y.apply(Tan), x.apply(Sinh));
        let secant_squared = tangent * tangent + 1.0;
        let divisor = secant_squared * sinh * sinh + 1.0;
        let cosh = (sinh * sinh + 1.0).apply(Sqrt);
        let one = x.like(1.0).with_sign_of(x);
        let flat = Self::new(
            one,
            tangent / secant_squared * 4.0 * (x.abs() * -2.0).apply(Exp),
        );
        let Self { re, im } = Self::new(secant_squared * cosh * sinh / divisor, tangent / divisor)
            .unless(x.abs().above(FLAT_TANH) & y.is_finite(), flat)
            .unless(self.is_adrift(), Self::new(one, x.like(0.0)));
        Self::new(re.unless(x.equals(0.0), x), im.unless(y.equals(0.0), y))
    }

    pub fn tan(self) -> Self {
        self.times_i().tanh().over_i()
    }

    pub fn pow(self, exponent: Self) -> Self {
        let (log, abs) = (self.log(), self.abs());
        let is_real = exponent.im.equals(0.0);
        let product = log.times(exponent).unless(is_real, log.scaled(exponent.re));
        // The real `pow` is exact where it can be.
        let size = (product.re.apply(Exp)).unless(
            is_real & abs.is_finite() & abs.above(f64::MIN_POSITIVE),
            abs.apply_with(PowF, exponent.re),
        );
        let of_zero = (self.constant(f64::NAN, f64::NAN))
            .unless(exponent.re.above(0.0), self.constant(0.0, 0.0));
        let is_one = self.re.equals(1.0) & self.im.equals(0.0);
        product
            .exp_with(size)
            .unless(self.is_zero(), of_zero)
            .unless(exponent.is_zero() | is_one, self.constant(1.0, 0.0))
    }

    /// `-i log((x + iy) / sqrt(x² + y²))`, where `y` is this number.
    pub fn atan2(self, x: Self) -> Self {
        let scale = scale_for(self.size().max(x.size()));
        let (y, x) = (self.scaled(scale), x.scaled(scale));
        let plus = Self::new(x.re - y.im, x.im + y.re);
        let minus = Self::new(x.re + y.im, x.im - y.re);
        let (x_squared, y_squared) = (x.times(x), y.times(y));
        let root = Self::new(x_squared.re + y_squared.re, x_squared.im + y_squared.im).sqrt();
        // By this much the norm of `minus` exceeds that of `plus`.
        let excess = (x.re * y.im - x.im * y.re) * 4.0;
        let size = (excess.abs() / plus.norm().min(minus.norm())).apply(Log1p) * 0.25;
        let general = Self::new(
            plus.times(root.conjugate()).angle(),
            size.with_sign_of(excess),
        );
        let real = Self::new(Self::new(x.re, y.re).angle(), size.like(0.0));
        general.unless(x.im.equals(0.0) & y.im.equals(0.0), real)
    }
}
