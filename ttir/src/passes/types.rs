//! Maps each element type to one that the device has.

use super::opaque::also_converts;
use super::tidy;
use super::truth::{gives_truth, is_bitwise, is_boolean, is_shift, nonzero};
use crate::attributes::has_unknown;
use crate::build::{each, element, is_bit, number, reading};
use crate::constants::{converted, float, listed, numbers, saturated};
use crate::precision::common;
use crate::shape::{shape, volume};
use crate::*;
use opsmith_builder::ir::{Attribute, Block, TypeRef};
use opsmith_builder::model::Element::*;
use opsmith_builder::rewrite::{Conversion, Selector, decline};
use opsmith_builder::{Builder, Module, Op, Result, Value};
use opsmith_macros::{pass, rewrite};
use std::collections::HashSet;

/// Gives every tensor one of the element types `f32`, `bf16`, `ui8`, `ui16`, `si32` and `ui32`.
#[pass]
pub fn ttir_element_type_normalization(module: &mut Module) -> Result<()> {
    let explicit = Conversion::new().rules(explicit_truth().sparing(has_unknown));
    let normal = Conversion::new()
        .types_with(|f, of| Ok(normal_type(f, of).map(|new| vec![new])))
        .retyping(Selector::ALL);
    module.edit(|f| {
        explicit.apply_here(f)?;
        let ops = Vec::from_iter(f.block()?.walk());
        let literals = ops.iter().filter(|op| op.is::<literal>());
        let values = literals.map(|&op| Ok((op, normal_value(f, op)?)));
        let values = values.collect::<Result<Vec<_>>>()?;
        check_types(f, &ops)?;
        for (op, value) in values.into_iter().filter(|(_, value)| value.is_some()) {
            f.set_attribute(op, "value", value)?;
        }
        normal.apply_here(f)
    })?;
    tidy(module)
}

/// Fails at the first op that has a type with no normal form.
fn check_types<'f>(f: &Builder<'f>, ops: &[Op<'f>]) -> Result<()> {
    let mut seen = HashSet::new();
    for &op in ops {
        let (inputs, results) = op.signature().unwrap_or_default();
        let values = op.results().chain(op.blocks().flat_map(Block::arguments));
        let mut types = inputs
            .into_iter()
            .chain(results)
            .chain(values.map(Value::type_ref));
        if let Some(of) = types.find(|&of| seen.insert(of) && normal_type(f, of).is_none()) {
            let note = format!("the device has nothing like `{}`", of.element_type());
            return Err(op.unsupported("Unsupported type.").with_note(None, note));
        }
    }
    Ok(())
}

/// Writes each op that relies on `i1` to make its result 0 or 1 so that it does in any type.
#[rewrite]
pub fn explicit_truth(op: Op, f: &Builder) -> Value {
    match op {
        full { shape, fill_value }
            if is_bit(op.result()?) && fill_value != 0 && fill_value != 1 =>
        {
            full(shape, converted(fill_value, Bool))
        }
        pad {
            input,
            padding,
            value,
        } if is_bit(input) && value != 0.0 && value != 1.0 => pad(input, padding, 1.0),
        bitwise_not(x) if is_bit(x) => logical_not(x),
        bitwise_and(a, b) if is_bit(a) && is_bit(b) => logical_and(a, b),
        bitwise_or(a, b) if is_bit(a) && is_bit(b) => logical_or(a, b),
        bitwise_xor(a, b) if is_bit(a) && is_bit(b) => logical_xor(a, b),
        binary(a, b) if is_bit(a) || is_bit(b) => {
            let to = integers_for_bits(f, op, [a, b]).map_or_else(decline, Ok)?;
            let operands = each(&[a, b], |x| {
                if !is_bit(x) {
                    return Ok(x);
                }
                f.emit(typecast(x).result(f.with_element_type(x.type_ref(), to)?))
            })?;
            reading(f, op, &operands)
        }
        typecast(x) if is_bit(op.result()?) && !is_boolean(x) => {
            nonzero(f, x, op.result()?.type_ref())
        }
        dot_general(..) | _ if relies_on_bit(op) => {
            let (result, operands) = (op.result()?, op.operands());
            let wide = common(operands.iter().copied().filter_map(number));
            let wide = if gives_fractions(op) {
                common([wide, F32])
            } else {
                wide
            };
            let of = f.with_element(result.type_ref(), wide)?;
            let widened = f.remake(op).operands(&operands).value(of)?;
            nonzero(f, widened, result.type_ref())
        }
    }
}

/// The type for the `i1` operands of a binary op that computes in integers, and would not once they are floats.
fn integers_for_bits<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    operands: [Value<'f>; 2],
) -> Option<TypeRef<'f>> {
    match operands.map(is_bit) {
        [false, false] => None,
        [true, true] => (is_bitwise(op) || is_shift(op)).then(|| f.element_type(I64)),
        [true, false] if is_shift(op) => Some(f.element_type(I64)),
        [is_first, _] => {
            let other = operands[usize::from(is_first)];
            (!number(other)?.is_float()).then(|| element(other))
        }
    }
}

/// Whether `op` gives `i1`, and could give other numbers than 0 and 1 in a wider type.
fn relies_on_bit(op: Op) -> bool {
    let gives_bit = op.results().len() == 1 && op.results().all(is_bit);
    let Some(name) = op.name().strip_prefix("ttir.").filter(|_| gives_bit) else {
        return false;
    };
    let chosen = match name {
        "typecast" | "signbit" => return false,
        "matmul" | "linear" | "dot_general" | "conv2d" | "cumsum" | "cumprod" | "arange" => {
            return true;
        }
        "where" => &op.operands()[1..],
        "multiply" | "maximum" | "minimum" | "prod" | "max" | "min" | "clamp_tensor" => {
            &op.operands()[..]
        }
        _ if op.is::<elementwise>() || op.is::<reduction>() => return !gives_truth(op),
        _ => return also_converts(op),
    };
    chosen
        .iter()
        .any(|&x| !is_boolean(x) || volume(&shape(x)) == 0)
}

/// Whether `op` can make a number between 0 and 1 of whole ones, which is true but which no integer holds.
fn gives_fractions(op: Op) -> bool {
    const WHOLE: &str = "abs add ceil clamp_scalar clamp_tensor div floor maximum minimum multiply neg pow relu relu6 \
        remainder sign square subtract trunc where bitcast_convert";
    let name = &op.name()["ttir.".len()..];
    let is_whole = is_bitwise(op) || is_shift(op) || WHOLE.split(' ').any(|it| it == name);
    name == "mean" || op.is::<elementwise>() && !is_whole
}

fn normal_type<'f>(f: &Builder<'f>, of: TypeRef<'f>) -> Option<TypeRef<'f>> {
    let is_tile = || of.element_type().to_string().starts_with("!ttcore.tile<");
    let name = match of.number() {
        _ if !of.is_tensor() => return Some(of),
        Some(F32 | F64) => "f32",
        Some(F16 | BF16 | Bool) => "bf16",
        Some(I8 | U8) => "ui8",
        Some(I16 | U16) => "ui16",
        Some(I32 | I64) => "si32",
        Some(U32 | U64 | Index) => "ui32",
        _ => return (of.is_quantized() || is_tile()).then_some(of),
    };
    f.with_element_type(of, f.parse_type(name).ok()?).ok()
}

/// The new `value` of a constant op, if it needs one.
fn normal_value<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Option<Attribute<'f>>> {
    let result = op.result()?;
    let new = normal_type(f, result.type_ref()).filter(|&new| new != result.type_ref());
    let Some((new, (element, dense))) =
        new.and_then(|new| Some((new, new.number().zip(numbers(result))?)))
    else {
        return Ok(None);
    };
    let mut floats = dense.numbers().iter().map(|&it| float(it));
    let negative = floats.find(|&it| it < 0.0);
    if let Some(number) = negative.filter(|_| element.is_unsigned()) {
        let of = new.element_type();
        let problem = format!("has the value {number}, which `{of}` cannot hold");
        return Err(op.unsupported(problem));
    }
    let value = listed(result).and(dense.map(|number| Some(saturated(number, element))));
    value
        .map(|dense| f.dense_attribute(&dense, new))
        .transpose()
}
