//! Computes on half-precision floats in `f32`.
//!
//! LLVM's conversions to `bf16` flush subnormals on some CPUs, and on others call a helper that libgcc lacks.

use opsmith_builder::model::Element::{self, BF16, F16, F32, F64, I16, I32, I64};
use opsmith_builder::model::plan::{FloatPredicate, IntegerPredicate};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::all_ops;
use opsmith_transforms::stock::structured::is_arithmetic;

pub fn widen_all(module: &Builder) -> Result<()> {
    for op in all_ops(module)?.into_iter().filter(|&op| is_arithmetic(op)) {
        widen(&module.at(op), op)?;
    }
    Ok(())
}

fn element(value: Value) -> Option<Element> {
    value.type_ref().element()
}

/// Computes an op on half-precision floats in `f32`, and rounds once.
fn widen<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (operands, Some(result)) = (op.operands(), op.results().next()) else {
        return Ok(());
    };
    let is_half = |value: Value| {
        element(value) == Some(BF16)
            || element(value) == Some(F16) && op.name().starts_with("math.")
    };
    let (from, to) = (
        operands.first().copied().and_then(element),
        element(result).unwrap_or(F32),
    );
    let new = match op.name() {
        "arith.constant" | "arith.select" | "arith.bitcast" | "llvm.freeze" => return Ok(()),
        "arith.truncf" if from == Some(F64) && to.bits() == 16 => {
            narrow(builder, round_to_odd(builder, operands[0])?, to)?
        }
        _ if !is_half(result) && !operands.iter().copied().any(is_half) => return Ok(()),
        "arith.truncf" => narrow(builder, operands[0], to)?,
        "arith.extf" if to == F32 => extend(builder, operands[0])?,
        name @ ("arith.sitofp" | "arith.uitofp") => narrow(
            builder,
            round_to_odd(builder, exact_double(builder, name, operands[0])?)?,
            to,
        )?,
        _ => {
            let wide = operands.iter().map(|&operand| {
                if is_half(operand) {
                    extend(builder, operand)
                } else {
                    Ok(operand)
                }
            });
            let new = builder
                .remake(op)
                .operands(&wide.collect::<Result<Vec<_>>>()?);
            match is_half(result) {
                true => narrow(
                    builder,
                    new.value(builder.lanes_like(result.type_ref(), F32)?)?,
                    to,
                )?,
                false => new.value(result.type_ref())?,
            }
        }
    };
    builder.replace(op, &[new])
}

fn extend<'f>(builder: &Builder<'f>, half: Value<'f>) -> Result<Value<'f>> {
    if element(half) == Some(F16) {
        return builder.convert(ScalarOp::ExtF, half, F32);
    }
    let bits = builder.convert(
        ScalarOp::ExtUI,
        builder.convert(ScalarOp::Bitcast, half, I16)?,
        I32,
    )?;
    builder.convert(
        ScalarOp::Bitcast,
        builder.apply_with(ScalarOp::ShlI, bits, 16)?,
        F32,
    )
}

/// Rounds an `f32` to the nearest half-precision float, ties to even.
fn narrow<'f>(builder: &Builder<'f>, single: Value<'f>, to: Element) -> Result<Value<'f>> {
    if to == F16 {
        return builder.convert(ScalarOp::TruncF, single, F16);
    }
    let bits = builder.convert(ScalarOp::Bitcast, single, I32)?;
    let odd = builder.apply_with(
        ScalarOp::AndI,
        builder.apply_with(ScalarOp::ShrUI, bits, 16)?,
        1,
    )?;
    let rounded = builder.apply(
        ScalarOp::AddI,
        &[builder.apply_with(ScalarOp::AddI, bits, 0x7fff)?, odd],
    )?;
    let quiet = builder.apply_with(ScalarOp::OrI, bits, 0x40_0000)?;
    let bits = builder.apply(
        ScalarOp::Select,
        &[
            builder.compare_floats(FloatPredicate::Uno, single, single)?,
            quiet,
            rounded,
        ],
    )?;
    builder.convert(
        ScalarOp::Bitcast,
        builder.convert(
            ScalarOp::TruncI,
            builder.apply_with(ScalarOp::ShrUI, bits, 16)?,
            I16,
        )?,
        BF16,
    )
}

/// An `f64` as an `f32` whose last bit says whether any was lost, so that rounding that again gives
/// what rounding once would.
fn round_to_odd<'f>(builder: &Builder<'f>, double: Value<'f>) -> Result<Value<'f>> {
    let nearest = builder.convert(ScalarOp::TruncF, double, F32)?;
    let [back, exact] = [builder.convert(ScalarOp::ExtF, nearest, F64)?, double]
        .map(|value| builder.apply(ScalarOp::AbsF, &[value]));
    let (back, exact) = (back?, exact?);
    let flag = |predicate| {
        builder.convert(
            ScalarOp::ExtUI,
            builder.compare_floats(predicate, back, exact)?,
            I32,
        )
    };
    let towards_zero = builder.apply(
        ScalarOp::SubI,
        &[
            builder.convert(ScalarOp::Bitcast, nearest, I32)?,
            flag(FloatPredicate::Ogt)?,
        ],
    )?;
    builder.convert(
        ScalarOp::Bitcast,
        builder.apply(ScalarOp::OrI, &[towards_zero, flag(FloatPredicate::One)?])?,
        F32,
    )
}

/// An integer as an `f64`, rounded to odd if it has more than 53 bits.
fn exact_double<'f>(
    builder: &Builder<'f>,
    conversion: &str,
    mut integer: Value<'f>,
) -> Result<Value<'f>> {
    if element(integer) == Some(I64) {
        let sticky = builder.apply_with(
            ScalarOp::AddI,
            builder.apply_with(ScalarOp::AndI, integer, 0x7ff)?,
            0x7ff,
        )?;
        let odd = builder.apply_with(
            ScalarOp::AndI,
            builder.apply(ScalarOp::OrI, &[integer, sticky])?,
            !0x7ff,
        )?;
        let shifted = if conversion == "arith.sitofp" {
            builder.apply_with(ScalarOp::AddI, integer, 1 << 52)?
        } else {
            integer
        };
        let limit = builder.constant(Constant::Integer(1 << 53), integer.type_ref())?;
        integer = builder.apply(
            ScalarOp::Select,
            &[
                builder.compare_integers(IntegerPredicate::Ult, shifted, limit)?,
                integer,
                odd,
            ],
        )?;
    }
    builder.convert(conversion, integer, F64)
}
