//! Restates ops on unsigned integers, which MLIR would take for signed, as ops on signless ones.

use super::elements::{convert, map};
use crate::stock::ops::{integer, integer_attribute};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Element::F64;
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};

fn is_unsigned(value: Value) -> bool {
    value.type_ref().is_signed() == Some(false)
}

pub fn remove_signs<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let values = || op.operands().into_iter().chain(op.results());
    if !values().any(is_unsigned) {
        return Ok(());
    }
    let name = op.name().trim_start_matches("tosa.");
    let is_ranked = !values().any(|value| value.type_ref().is_unranked());
    let compares = match name {
        // These only move their elements, or are told the sign by an attribute.
        "concat" | "cond_if" | "const" | "gather" | "identity" | "pad" | "rescale" | "reshape"
        | "reverse" | "select" | "slice" | "tile" | "transpose" | "while_loop" | "yield" => {
            return Ok(());
        }
        _ if !is_ranked => return refuse(op),
        "add" | "sub" | "cast" | "clz" | "equal" | "reduce_product" | "reduce_sum" => false,
        "bitwise_and" | "bitwise_not" | "bitwise_or" | "bitwise_xor" => false,
        "logical_left_shift" | "logical_right_shift" | "scatter" => false,
        "mul" if has_no_shift(op) => false,
        "argmax" | "clamp" | "greater" | "greater_equal" | "max_pool2d" | "maximum" | "minimum"
        | "reduce_max" | "reduce_min" => true,
        _ => return refuse(op),
    };
    let result = op.result()?;
    let (old, new) = (result.type_ref(), signless(builder, result)?);
    let to = new.element_type();
    for (position, operand) in op.operands().into_iter().enumerate() {
        let bare = builder.bitcast(operand, signless(builder, operand)?)?;
        let apply = |name| {
            map(builder, bare, to, |inside, element| {
                inside.op(name).operands(&[element]).value(to)
            })
        };
        let bits = (bare.type_ref().integer_bits(), to.integer_bits());
        let restated = match (is_unsigned(operand), bits) {
            (true, _) if compares => flip_top_bit(builder, bare)?,
            (true, (_, None)) => apply(ScalarOp::UIToFP)?,
            (true, (from, to)) if from < to && matches!(name, "cast" | "mul") => {
                apply(ScalarOp::ExtUI)?
            }
            (_, (None, Some(bits @ ..=32))) if name == "cast" => saturate(builder, bare, to, bits)?,
            (_, (None, _)) if name == "cast" => return refuse(op),
            _ => bare,
        };
        builder.set_operand(op, position, restated)?;
    }
    for name in ["min_val", "max_val"] {
        if let Some(bound) = op.attribute(name).and_then(|bound| bound.as_integer()) {
            let flipped = i128::from(bound as u64) + top_bit(to);
            let flipped = integer_attribute(builder, flipped, to)?;
            builder.set_attribute(op, name, flipped)?;
        }
    }
    builder.set_type(result, new)?;
    let after = builder.after(op);
    builder.interpose(result, || {
        if compares && old != new && name != "argmax" {
            return after.bitcast(flip_top_bit(&after, result)?, old);
        }
        after.bitcast(result, old)
    })
}

fn refuse(op: Op) -> Result<()> {
    Err(op.error(
        ErrorKind::Compilation,
        "would take unsigned integers for signed; use `tosa.rescale` to convert them",
    ))
}

fn has_no_shift(product: Op) -> bool {
    let shift = product.operand(2).and_then(Value::definition);
    let values = shift.and_then(|shift| shift.attribute("values").or(shift.attribute("value")));
    values.and_then(|values| values.as_constant()) == Some(Constant::Integer(0))
}

fn signless<'f>(builder: &Builder<'f>, value: Value<'f>) -> Result<TypeRef<'f>> {
    if !is_unsigned(value) {
        return Ok(value.type_ref());
    }
    builder.signless_type(value.type_ref())
}

/// The least signed value of the integer type `of`.
fn top_bit(of: TypeRef) -> i128 {
    -1 << (of.integer_bits().unwrap_or(1).clamp(1, 128) - 1)
}

/// Turns the unsigned order into the signed one, and back.
fn flip_top_bit<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    let of = tensor.type_ref().element_type();
    map(builder, tensor, of, |inside, element| {
        let top = integer(inside, top_bit(of), of)?;
        inside.apply(ScalarOp::XorI, &[element, top])
    })
}

/// The nearest unsigned integers of `bits` bits.
fn saturate<'f>(
    builder: &Builder<'f>,
    floats: Value<'f>,
    to: TypeRef<'f>,
    bits: u32,
) -> Result<Value<'f>> {
    map(builder, floats, to, |inside, element| {
        let wide = convert(inside, element, inside.element_type(F64))?;
        let whole = inside.apply(ScalarOp::RoundEven, &[wide])?;
        let positive = inside.apply_with(ScalarOp::MaxNumF, whole, 0)?;
        let fitting = inside.apply_with(ScalarOp::MinNumF, positive, (1 << bits) - 1)?;
        inside.op(ScalarOp::FPToUI).operands(&[fitting]).value(to)
    })
}
