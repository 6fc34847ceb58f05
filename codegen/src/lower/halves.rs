//! Few CPUs compute on half-precision floats, so this does it in `f32`.
//!
//! LLVM's conversions to `bf16` flush subnormals on some CPUs, and on others call a helper that libgcc lacks.

use opsmith_builder::model::Constant;
use opsmith_builder::model::Element::{self, BF16, F16, F32, F64, I16, I32, I64};
use opsmith_builder::model::ScalarOp::{self, *};
use opsmith_builder::model::plan::{FloatPredicate, IntegerPredicate};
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
    let (mut operands, Some(result)) = (op.operands(), op.results().next()) else {
        return Ok(());
    };
    let is_half = |value: Value| {
        element(value) == Some(BF16)
            || element(value) == Some(F16) && op.name().starts_with("math.")
    };
    let from = operands.first().copied().and_then(element);
    let to = element(result).unwrap_or(F32);
    let Some(scalar) = op.scalar() else {
        return Ok(());
    };
    let new = match scalar {
        ScalarOp::Constant | Select | Bitcast => return Ok(()),
        TruncF if from == Some(F64) && to.bits() == 16 => {
            narrow(builder, round_to_odd(builder, operands[0])?, to)?
        }
        _ if !is_half(result) && !operands.iter().copied().any(is_half) => return Ok(()),
        TruncF => narrow(builder, operands[0], to)?,
        ExtF if to == F32 => extend(builder, operands[0])?,
        SIToFP | UIToFP => {
            let double = exact_double(builder, scalar, operands[0])?;
            narrow(builder, round_to_odd(builder, double)?, to)?
        }
        _ => {
            for operand in &mut operands {
                if is_half(*operand) {
                    *operand = extend(builder, *operand)?;
                }
            }
            let new = builder.remake(op).operands(&operands);
            if is_half(result) {
                let single = new.value(builder.lanes_like(result.type_ref(), F32)?)?;
                narrow(builder, single, to)?
            } else {
                new.value(result.type_ref())?
            }
        }
    };
    builder.replace(op, &[new])
}

fn extend<'f>(builder: &Builder<'f>, half: Value<'f>) -> Result<Value<'f>> {
    if element(half) == Some(F16) {
        return builder.convert(ExtF, half, F32);
    }
    let bits = builder.convert(Bitcast, half, I16)?;
    let low = builder.convert(ExtUI, bits, I32)?;
    let high = builder.apply_with(ShlI, low, 16)?;
    builder.convert(Bitcast, high, F32)
}

/// Rounds an `f32` to the nearest half-precision float, ties to even.
fn narrow<'f>(builder: &Builder<'f>, single: Value<'f>, to: Element) -> Result<Value<'f>> {
    if to == F16 {
        return builder.convert(TruncF, single, F16);
    }
    let bits = builder.convert(Bitcast, single, I32)?;
    let truncated = builder.apply_with(ShrUI, bits, 16)?;
    let odd = builder.apply_with(AndI, truncated, 1)?;
    let biased = builder.apply_with(AddI, bits, 0x7fff)?;
    let rounded = builder.apply(AddI, &[biased, odd])?;
    let quiet = builder.apply_with(OrI, bits, 0x40_0000)?;
    let is_nan = builder.compare_floats(FloatPredicate::Uno, single, single)?;
    let high = builder.apply(Select, &[is_nan, quiet, rounded])?;
    let low = builder.apply_with(ShrUI, high, 16)?;
    builder.convert(Bitcast, builder.convert(TruncI, low, I16)?, BF16)
}

/// An `f64` as an `f32` whose last bit says whether any was lost, so that rounding that again gives
/// what rounding once would.
fn round_to_odd<'f>(builder: &Builder<'f>, double: Value<'f>) -> Result<Value<'f>> {
    let nearest = builder.convert(TruncF, double, F32)?;
    let back = builder.apply(AbsF, &[builder.convert(ExtF, nearest, F64)?])?;
    let exact = builder.apply(AbsF, &[double])?;
    let flag = |predicate| {
        let holds = builder.compare_floats(predicate, back, exact)?;
        builder.convert(ExtUI, holds, I32)
    };
    let bits = builder.convert(Bitcast, nearest, I32)?;
    let towards_zero = builder.apply(SubI, &[bits, flag(FloatPredicate::Ogt)?])?;
    let odd = builder.apply(OrI, &[towards_zero, flag(FloatPredicate::One)?])?;
    builder.convert(Bitcast, odd, F32)
}

/// An integer as an `f64`, rounded to odd if it has more than 53 bits.
fn exact_double<'f>(
    builder: &Builder<'f>,
    conversion: ScalarOp,
    mut integer: Value<'f>,
) -> Result<Value<'f>> {
    if element(integer) == Some(I64) {
        let lost = builder.apply_with(AndI, integer, 0x7ff)?;
        let sticky = builder.apply_with(AddI, lost, 0x7ff)?;
        let marked = builder.apply(OrI, &[integer, sticky])?;
        let odd = builder.apply_with(AndI, marked, !0x7ff)?;
        let shifted = match conversion {
            SIToFP => builder.apply_with(AddI, integer, 1 << 52)?,
            _ => integer,
        };
        let limit = builder.constant(Constant::Integer(1 << 53), integer.type_ref())?;
        let is_exact = builder.compare_integers(IntegerPredicate::Ult, shifted, limit)?;
        integer = builder.apply(Select, &[is_exact, integer, odd])?;
    }
    builder.convert(conversion, integer, F64)
}
