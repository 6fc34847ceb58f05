//! Lowers TOSA to linalg with MLIR's own passes, and keeps them from changing values.

mod elements;
mod unsigned;
mod windows;

use super::barriers::{hide_operand, remove_barriers};
use super::conversions::run_and_mend;
use super::crop_all;
use crate::stock::ops::all_ops;
use opsmith_builder::model::Element::{BF16, F16, F32, F64, Index};
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::{Constant, ScalarOp, Shape};
use opsmith_builder::{Builder, Module, Op, Result, Value, half};

const PASSES: &str = "func.func(tosa-to-scf, tosa-to-linalg-named, tosa-to-linalg), \
    tosa-to-arith{include-apply-rescale=true}, tosa-to-tensor";

pub fn lower_tosa(module: &mut Module) -> Result<()> {
    if !module.has_any(is_tosa) {
        return Ok(());
    }
    for step in [unsigned::remove_signs, prepare, hide_operands] {
        module.edit(|builder| -> Result<()> {
            for op in all_ops(builder)?.into_iter().filter(|&op| is_tosa(op)) {
                step(&builder.at(op), op)?;
            }
            Ok(())
        })?;
    }
    let mended = [ScalarOp::Constant, ScalarOp::DivSI, ScalarOp::MaxUI];
    run_and_mend(module, PASSES, &mended, mend)?;
    module.edit(crop_all)?;
    module.edit(remove_barriers)
}

fn is_tosa(op: Op) -> bool {
    op.name().starts_with("tosa.")
}

/// Lowers or restates an op that the passes would get wrong, or refuse.
fn prepare<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (Some(input), Some(result)) = (op.operand(0), op.results().next()) else {
        return Ok(());
    };
    let values = || op.operands().into_iter().chain([result]);
    if values().any(|value| value.type_ref().is_unranked() || value.type_ref().is_quantized()) {
        return Ok(());
    }
    let is_float = |value: Value| value.type_ref().integer_bits().is_none();
    let is_narrow = |value: Value| is_float(value) && !matches!(value.element(), Some(F32 | F64));
    let is_dynamic = |value: Value| value.shape().contains(&None);
    let ignores_nan =
        (op.attribute("nan_mode")).is_some_and(|mode| mode.to_string().contains("IGNORE"));
    let lower = match op.name() {
        "tosa.transpose_conv2d" => windows::transposed_convolution,
        "tosa.max_pool2d" if ignores_nan && is_float(input) => windows::max_pool,
        "tosa.avg_pool2d" if values().any(is_dynamic) => windows::average_pool,
        // `arith` has no cast between floats of one width.
        "tosa.cast" if is_narrow(input) && is_narrow(result) => {
            let wide = builder.with_element(input.type_ref(), F32)?;
            let cast = builder.op("tosa.cast").operands(&[input]);
            return builder.set_operand(op, 0, cast.value(wide)?);
        }
        "tosa.slice" => return state_sizes(builder, op, sliced_sizes(op)),
        name if name.starts_with("tosa.reduce_") => {
            return state_sizes(builder, op, reduced_sizes(op));
        }
        _ => return Ok(()),
    };
    let cast = builder.op("tensor.cast").operands(&[lower(builder, op)?]);
    builder.replace(op, &[cast.value(result.type_ref())?])
}

/// The folders take `x * 0` for zero, drop a broadcast with `x + 0`, and cast and multiply constants
/// wrongly. They run during conversion, where they see constants and the ops before.
fn hide_operands<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let data: &[_] = match op.name() {
        "tosa.add" | "tosa.sub" | "tosa.mul" | "tosa.intdiv" | "tosa.equal" | "tosa.greater"
        | "tosa.greater_equal" => &[0, 1],
        "tosa.pad" => &[0, 2],
        _ => &[0],
    };
    for &position in data {
        hide_operand(builder, op, position)?;
    }
    Ok(())
}

fn sliced_sizes(slice: Op) -> Option<Shape> {
    let shape = slice.operand(2)?.definition()?;
    let sizes = shape.attribute("values")?.as_dense()?;
    let sizes = (0..slice.operand(0)?.shape().len()).zip(sizes.numbers().iter().cycle());
    let size = |(_, size): (_, &Constant)| match *size {
        Constant::Integer(size @ 0..=0x7FFF_FFFF_FFFF_FFFF) => Some(size as usize),
        _ => None,
    };
    Some(sizes.map(size).collect())
}

fn reduced_sizes(reduction: Op) -> Option<Shape> {
    let mut shape = reduction.result().ok()?.shape();
    *shape.get_mut(reduction.attribute("axis")?.as_integer()? as usize)? = Some(1);
    Some(shape)
}

/// The lowerings of a slice and a reduction fail unless their type has just the sizes that they know.
fn state_sizes<'f>(builder: &Builder<'f>, op: Op<'f>, shape: Option<Shape>) -> Result<()> {
    let (result, after) = (op.result()?, builder.after(op));
    let Some(shape) = shape.filter(|shape| *shape != result.shape()) else {
        return Ok(());
    };
    let of = result.type_ref();
    builder.set_type(result, builder.tensor_type(shape, of.element_type(), None)?)?;
    builder.interpose(result, || {
        after.op("tensor.cast").operands(&[result]).value(of)
    })
}

fn mend<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let has_no_input = |generic: Op| generic.operand_count() == 1;
    let new = match (op.scalar(), &op.operands()[..]) {
        (Some(ScalarOp::Constant), _) => return start_at_infinity(builder, op),
        // Only a resize divides in a generic with no input. Its position may be negative.
        (Some(ScalarOp::DivSI), operands) if op.parent().is_some_and(has_no_input) => {
            builder.apply(ScalarOp::FloorDivSI, operands)?
        }
        // A broadcast takes the greater size, but one and zero give zero.
        (Some(ScalarOp::MaxUI), &[left, right]) if left.element() == Some(Index) => {
            let is_one = builder.compare_integers(Eq, left, builder.index(1)?)?;
            builder.apply(ScalarOp::Select, &[is_one, right, left])?
        }
        _ => return Ok(()),
    };
    builder.replace(op, &[new])
}

/// The passes start a maximum or a minimum, and pad a pool, with the largest finite magnitude.
fn start_at_infinity<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let start = op.result()?;
    let largest = match start.element() {
        Some(F16) => half::f16::MAX.into(),
        Some(BF16) => half::bf16::MAX.into(),
        Some(F32) => f32::MAX.into(),
        Some(F64) => f64::MAX,
        _ => return Ok(()),
    };
    let Some(Constant::Float(value)) = start.as_constant() else {
        return Ok(());
    };
    if value.abs() == largest
        && start.all_users(|user| matches!(user.name(), "linalg.fill" | "tensor.yield"))
    {
        let infinity = Constant::Float(f64::INFINITY.copysign(value));
        builder.replace(op, &[builder.constant(infinity, start.type_ref())?])?;
    }
    Ok(())
}
