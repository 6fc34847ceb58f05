//! Fills, and the ops that work on each element alone.

use opsmith_builder::model::CastFn;
use opsmith_macros::op;

/// One step of a linear congruential generator.
#[op]
fn scramble(state: i32) -> i32 {
    state * 1_103_515_245 + 12_345
}

/// Copies `input`, converting each element to the type of `output`.
#[op(stock = "linalg.copy")]
pub fn copy<T, U>(input: Tensor<T, [B]>, output: Out<U, [B]>, #[default(CastFn::As)] cast: CastFn) {
    output[[..]] = cast::<U>(input[[..]]);
}

/// Sets every element to `value`.
#[op(stock = "linalg.fill")]
pub fn fill<T>(value: Scalar<T>, output: Out<T, [B]>) {
    output[[..]] = value;
}

/// Fills a matrix with numbers between `min` and `max` that depend only on `seed` and the position.
#[op(stock = "linalg.fill_rng_2d")]
pub fn fill_rng_2d<T: Real>(
    min: Scalar<f64>,
    max: Scalar<f64>,
    seed: Scalar<i32>,
    output: Out<T, M, N>,
) {
    output[[m, n]] = {
        let bits = scramble(n as i32 + scramble(m as i32 + seed));
        ((bits as f64 + 2_147_483_647.0) * ((max - min) * 2.328_306_4e-10) + min) as T
    };
}

/// The exponential of each element.
#[op(stock = "linalg.exp")]
pub fn exp<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].exp();
}

/// The natural logarithm of each element.
#[op(stock = "linalg.log")]
pub fn log<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].ln();
}

/// The magnitude of each element.
#[op(stock = "linalg.abs")]
pub fn abs<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].abs();
}

/// The ceiling of each element.
#[op(stock = "linalg.ceil")]
pub fn ceil<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].ceil();
}

/// The floor of each element.
#[op(stock = "linalg.floor")]
pub fn floor<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].floor();
}

/// The negation of each element.
#[op(stock = "linalg.negf")]
pub fn negf<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = -input[[..]];
}

/// The reciprocal of each element.
#[op(stock = "linalg.reciprocal")]
pub fn reciprocal<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].recip();
}

/// Rounds each element to a whole number, and halves away from zero.
#[op(stock = "linalg.round")]
pub fn round<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].round();
}

/// The square root of each element.
#[op(stock = "linalg.sqrt")]
pub fn sqrt<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].sqrt();
}

/// The reciprocal of the square root of each element.
#[op(stock = "linalg.rsqrt")]
pub fn rsqrt<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].rsqrt();
}

/// The square of each element.
#[op(stock = "linalg.square")]
pub fn square<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].square();
}

/// The hyperbolic tangent of each element.
#[op(stock = "linalg.tanh")]
pub fn tanh<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].tanh();
}

/// The error function of each element.
#[op(stock = "linalg.erf")]
pub fn erf<T: Float>(input: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = input[[..]].erf();
}

/// `lhs + rhs` at each position.
#[op(stock = "linalg.add")]
pub fn add<T: Number>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]] + rhs[[..]];
}

/// `lhs - rhs` at each position.
#[op(stock = "linalg.sub")]
pub fn sub<T: Number>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]] - rhs[[..]];
}

/// `lhs * rhs` at each position.
#[op(stock = "linalg.mul")]
pub fn mul<T: Number>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]] * rhs[[..]];
}

/// `lhs / rhs` at each position. Integers round towards zero.
#[op(stock = "linalg.div")]
pub fn div<T: Number>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]] / rhs[[..]];
}

/// `lhs / rhs` at each position, reading both as unsigned.
#[op(stock = "linalg.div_unsigned")]
pub fn div_unsigned<T: Integer>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]].div_unsigned(rhs[[..]]);
}

/// The greater at each position, or NaN if either is.
#[op(stock = "linalg.max")]
pub fn max<T: Real>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]].max(rhs[[..]]);
}

/// The lesser at each position, or NaN if either is.
#[op(stock = "linalg.min")]
pub fn min<T: Real>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]].min(rhs[[..]]);
}

/// `lhs` to the power `rhs` at each position.
#[op(stock = "linalg.powf")]
pub fn powf<T: Float>(lhs: Tensor<T, [B]>, rhs: Tensor<T, [B]>, output: Out<T, [B]>) {
    output[[..]] = lhs[[..]].powf(rhs[[..]]);
}

/// `lhs` where `condition` holds, and `rhs` elsewhere.
#[op(stock = "linalg.select")]
pub fn select<T>(
    condition: Tensor<bool, [B]>,
    lhs: Tensor<T, [B]>,
    rhs: Tensor<T, [B]>,
    output: Out<T, [B]>,
) {
    output[[..]] = condition[[..]].select(lhs[[..]], rhs[[..]]);
}
