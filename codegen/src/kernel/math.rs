//! Vector forms of the common `f32` functions, which LLVM would call libm for lane by lane.

use opsmith_builder::model::plan::FloatPredicate;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use std::f64::consts::{LN_2, LOG2_E};

/// Fused only where the CPU can. Elsewhere `math.fma` would call libm for each lane.
const MULTIPLY_ADD: &str = "llvm.intr.fmuladd";

/// `op` on `operands` as plain arithmetic, if it has such a form.
pub fn expand<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    operands: &[Value<'f>],
) -> Result<Option<Value<'f>>> {
    let is_single = operands.first().and_then(|x| x.type_ref().element()) == Some(Element::F32);
    match op.name() {
        "math.exp" if is_single => exp(builder, operands[0]).map(Some),
        "math.tanh" if is_single => tanh(builder, operands[0]).map(Some),
        "math.fpowi" if op.operands()[1].as_integer() == Some(2) => {
            builder.apply("arith.mulf", &[operands[0]; 2]).map(Some)
        }
        _ => Ok(None),
    }
}

fn number<'f>(builder: &Builder<'f>, value: f64, like: Value<'f>) -> Result<Value<'f>> {
    builder.constant(Constant::Float(value), like.type_ref())
}

/// `bound` where `x` is beyond it, and `x` elsewhere, so NaN stays.
fn limit<'f>(
    builder: &Builder<'f>,
    x: Value<'f>,
    beyond: FloatPredicate,
    bound: f64,
) -> Result<Value<'f>> {
    let bound = number(builder, bound, x)?;
    builder.apply(
        "arith.select",
        &[builder.compare_floats(beyond, x, bound)?, bound, x],
    )
}

/// Writes `x` as `n ln 2 + r`, and returns the integer `n` and `exp(r) - 1`.
fn reduce<'f>(builder: &Builder<'f>, x: Value<'f>) -> Result<(Value<'f>, Value<'f>)> {
    // Adding this rounds to a whole number, which is then in the low bits.
    const SHIFT: f32 = 12_582_912.0;
    // It has few enough bits for its product with `n` to be exact.
    const LN_2_HIGH: f64 = 0.693_359_375;
    let fma = |a, b, c| builder.apply(MULTIPLY_ADD, &[a, b, c]);
    let shifted = fma(
        x,
        number(builder, LOG2_E, x)?,
        number(builder, SHIFT.into(), x)?,
    )?;
    let n = builder.apply("arith.subf", &[shifted, number(builder, SHIFT.into(), x)?])?;
    let r = fma(
        n,
        number(builder, LN_2_HIGH - LN_2, x)?,
        fma(n, number(builder, -LN_2_HIGH, x)?, x)?,
    )?;
    // Taylor's series to the seventh power is exact to a tenth of a unit for `|r| <= ln 2 / 2`.
    let mut series = number(builder, 1.0 / 5040.0, x)?;
    for factorial in [720.0, 120.0, 24.0, 6.0, 2.0] {
        series = fma(series, r, number(builder, 1.0 / factorial, x)?)?;
    }
    let whole = builder.apply_with(
        "arith.subi",
        builder.convert("arith.bitcast", shifted, Element::I32)?,
        SHIFT.to_bits().into(),
    )?;
    Ok((
        whole,
        fma(series, builder.apply("arith.mulf", &[r, r])?, r)?,
    ))
}

fn power_of_two<'f>(builder: &Builder<'f>, n: Value<'f>) -> Result<Value<'f>> {
    builder.convert(
        "arith.bitcast",
        builder.apply_with("arith.shli", builder.apply_with("arith.addi", n, 127)?, 23)?,
        Element::F32,
    )
}

fn exp<'f>(builder: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
    let (n, rest) = reduce(
        builder,
        limit(
            builder,
            limit(builder, x, FloatPredicate::Olt, -104.0)?,
            FloatPredicate::Ogt,
            89.0,
        )?,
    )?;
    // Two factors reach the subnormals and infinity, where one would leave the exponent's range.
    let half = builder.apply_with("arith.shrsi", n, 1)?;
    let (first, second) = (
        power_of_two(builder, half)?,
        power_of_two(builder, builder.apply("arith.subi", &[n, half])?)?,
    );
    builder.apply(
        "arith.mulf",
        &[builder.apply(MULTIPLY_ADD, &[rest, first, first])?, second],
    )
}

/// `e / (e + 2)` with `e = exp(2 |x|) - 1`, which keeps its precision near zero.
fn tanh<'f>(builder: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
    let size = limit(
        builder,
        builder.apply("math.absf", &[x])?,
        FloatPredicate::Ogt,
        10.0,
    )?;
    let (n, rest) = reduce(builder, builder.apply("arith.addf", &[size, size])?)?;
    let scale = power_of_two(builder, n)?;
    let e = builder.apply(
        MULTIPLY_ADD,
        &[
            rest,
            scale,
            builder.apply("arith.subf", &[scale, number(builder, 1.0, x)?])?,
        ],
    )?;
    let quotient = builder.apply(
        "arith.divf",
        &[
            e,
            builder.apply("arith.addf", &[e, number(builder, 2.0, x)?])?,
        ],
    )?;
    builder.apply("math.copysign", &[quotient, x])
}
