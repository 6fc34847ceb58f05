//! Lowers TOSA to linalg with MLIR's own passes, and keeps them from changing values.

use super::decompose::crop_all;
use super::screens::{remove_screens, screen};
use crate::ops::all_ops;
use opsmith_builder::model::Constant;
use opsmith_builder::model::Element::{BF16, F16, F32, F64};
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, Value, half};

const PASSES: &str = "func.func(tosa-to-scf, tosa-to-linalg-named, tosa-to-linalg), \
    tosa-to-arith{include-apply-rescale=true}, tosa-to-tensor";

/// These only move their elements, or are told the sign by an attribute.
const KNOW_NO_SIGN: [&str; 12] = [
    "tosa.concat",
    "tosa.const",
    "tosa.gather",
    "tosa.identity",
    "tosa.pad",
    "tosa.rescale",
    "tosa.reshape",
    "tosa.reverse",
    "tosa.select",
    "tosa.slice",
    "tosa.tile",
    "tosa.transpose",
];

/// Marks an op that the passes did not make.
const EARLIER: &str = "opsmith.earlier";

pub fn lower_tosa(module: &mut Module) -> Result<()> {
    if !module.has_any(is_tosa) {
        return Ok(());
    }
    module.edit(screen_operands)?;
    // Its other decomposition, of a depthwise convolution, gives invalid IR.
    if module.has_any(|op| op.name() == "tosa.transpose_conv2d") {
        module.run_passes("func.func(tosa-optional-decompositions)")?;
    }
    module.edit(|builder| {
        let (mark, mut ops) = (
            builder.parse_attribute("unit")?,
            all_ops(builder)?.into_iter(),
        );
        ops.try_for_each(|op| match op.name() {
            "arith.constant" | "arith.divsi" => builder.set_attribute(op, EARLIER, mark),
            _ => Ok(()),
        })
    })?;
    module.run_passes(PASSES)?;
    module.edit(crop_all)?;
    module.edit(|builder| remove_screens(builder).and_then(|()| mend(builder)))
}

fn is_tosa(op: Op) -> bool {
    op.name().starts_with("tosa.")
}

/// The folders take `x * 0` for zero, drop a broadcast with `x + 0`, and cast and multiply constants
/// wrongly. They run during conversion, where they see constants and the ops before.
fn screen_operands(module: &Builder) -> Result<()> {
    for op in all_ops(module)?.into_iter().filter(|&op| is_tosa(op)) {
        let is_unsigned = |value: Value| value.type_ref().is_signed() == Some(false);
        if !KNOW_NO_SIGN.contains(&op.name())
            && op
                .operands()
                .into_iter()
                .chain(op.results())
                .any(is_unsigned)
        {
            return Err(op.error(
                ErrorKind::Compilation,
                "would take unsigned integers for signed; use `tosa.rescale` to convert them",
            ));
        }
        if op.name().starts_with("tosa.reduce_") {
            state_reduced_size(module, op)?;
        }
        let ignores_nan = op
            .attribute("nan_mode")
            .is_some_and(|mode| mode.to_string().contains("IGNORE"));
        let data: &[_] = match op.name() {
            "tosa.max_pool2d"
                if ignores_nan
                    && op
                        .result()?
                        .element()
                        .is_some_and(|element| element.is_float()) =>
            {
                return Err(op.error(
                    ErrorKind::Compilation,
                    "cannot ignore NaN: MLIR 22 lowers that wrongly",
                ));
            }
            "tosa.add" | "tosa.sub" | "tosa.mul" | "tosa.intdiv" | "tosa.equal"
            | "tosa.greater" | "tosa.greater_equal" => &[0, 1],
            "tosa.pad" => &[0, 2],
            _ => &[0],
        };
        data.iter()
            .try_for_each(|&position| screen(module, op, position))?;
    }
    Ok(())
}

/// The lowering of a reduction crashes unless its type says that one element is left along the axis.
fn state_reduced_size<'f>(module: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (result, axis) = (
        op.result()?,
        op.attribute("axis").and_then(|axis| axis.as_integer()),
    );
    let (of, mut shape) = (result.type_ref(), result.shape());
    let Some(size @ None) = axis.and_then(|axis| shape.get_mut(axis as usize)) else {
        return Ok(());
    };
    *size = Some(1);
    module.set_type(result, module.tensor_type(shape, of.element_type(), None)?)?;
    let after = module.at(op).after(op);
    module.interpose(result, || {
        after.op("tensor.cast").operands(&[result]).value(of)
    })
}

fn mend(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let builder = module.at(op);
        match op.name() {
            _ if op.attribute(EARLIER).is_some() => builder.set_attribute(op, EARLIER, None)?,
            "arith.constant" => start_at_infinity(&builder, op)?,
            // Only a resize divides in a generic with no input. Its position may be negative.
            "arith.divsi"
                if op
                    .parent()
                    .is_some_and(|generic| generic.operand_count() == 1) =>
            {
                builder.replace(op, &[builder.apply("arith.floordivsi", &op.operands())?])?;
            }
            _ => {}
        }
    }
    Ok(())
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
