//! Keeps integers of odd widths, such as `i4`, in the next width that has an element. Their sign
//! fills the bits that are added.

use super::defined;
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::rewrite::{Dense, convert_types};
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, Value};
use std::collections::HashMap;

/// The bits of each narrow argument, by the name of its function and its position.
pub type Widths = HashMap<(String, usize), u32>;

/// The ops that take the bits of their operands as having no sign. Comparisons need not be listed,
/// since extending the sign keeps that order too.
const UNSIGNED: [&str; 9] = [
    "arith.ceildivui",
    "arith.divui",
    "arith.extui",
    "arith.index_castui",
    "arith.remui",
    "arith.shrui",
    "arith.uitofp",
    "math.ctlz",
    "math.ctpop",
];

/// The bits of the integers of `of`, if they are narrow.
fn bits(of: TypeRef) -> Option<u32> {
    let name = of
        .number()
        .is_none()
        .then(|| of.element_type().to_string())?;
    let bits = name.trim_start_matches(['s', 'u']).strip_prefix('i')?;
    bits.parse().ok().filter(|bits| (1..64).contains(bits))
}

fn wide_bits(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

fn wide<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    let Some(bits) = bits(of) else { return Ok(of) };
    let (old, new) = (
        of.element_type().to_string(),
        format!("i{}", wide_bits(bits)),
    );
    builder.parse_type(&of.to_string().replacen(&old, &new, 1))
}

pub fn widen(module: &mut Module) -> Result<Widths> {
    if !module.has_any(|op| defined(op).any(|value| bits(value.type_ref()).is_some())) {
        return Ok(Widths::new());
    }
    // All arithmetic is then on scalars, and in the open.
    module.run_passes("convert-elementwise-to-linalg, linalg-generalize-named-ops")?;
    module.edit(|builder| {
        let mut widths = Widths::new();
        for function in builder.block()?.ops() {
            for argument in function
                .body(0)
                .into_iter()
                .flat_map(|entry| entry.arguments())
            {
                let key = (
                    function.symbol().unwrap_or_default().into_owned(),
                    argument.position(),
                );
                widths.extend(bits(argument.type_ref()).map(|bits| (key, bits)));
            }
            let of = |value: Option<Value>| bits(value?.type_ref());
            let ops = function.walk().into_iter();
            let ops =
                Vec::from_iter(ops.map(|op| (op, of(op.operand(0)), of(op.results().next()))));
            convert_types(builder, function, |_, of| wide(builder, of))?;
            for (op, from, to) in ops {
                mend(&builder.at(op), op, from, to)?;
            }
        }
        Ok(widths)
    })
}

/// Makes `op` mean what it did when its first operand had `from` bits and its result had `to`.
fn mend<'f>(builder: &Builder<'f>, op: Op<'f>, from: Option<u32>, to: Option<u32>) -> Result<()> {
    match op.name() {
        "memref.global" => {
            let of = op.attribute("type").and_then(Attribute::as_type);
            let Some((of, bits)) = of.and_then(|of| Some((of, bits(of)?))) else {
                return Ok(());
            };
            builder.set_attribute(op, "type", builder.type_attribute(wide(builder, of)?))?;
            widen_contents(builder, op, "initial_value", bits)
        }
        _ if from.or(to).is_none() => Ok(()),
        "arith.constant" => widen_contents(builder, op, "value", to.unwrap_or_default()),
        name if name.ends_with("_extended") => Err(op.error(
            ErrorKind::Unsupported,
            "cannot be checked on integers of this width",
        )),
        name if name.starts_with("arith.") || name.starts_with("math.") => {
            let new = arithmetic(builder, op, from)?;
            let new = to.map_or(Ok(new), |bits| extend_sign(builder, new, bits))?;
            builder.replace(op, &[new])
        }
        _ => Ok(()),
    }
}

fn arithmetic<'f>(builder: &Builder<'f>, op: Op<'f>, from: Option<u32>) -> Result<Value<'f>> {
    let (mut operands, of) = (op.operands(), op.result()?.type_ref());
    let from = from.unwrap_or_default();
    for operand in operands
        .iter_mut()
        .filter(|_| from > 0 && UNSIGNED.contains(&op.name()))
    {
        *operand = builder.apply_with(ScalarOp::AndI, *operand, (1 << from) - 1)?;
    }
    let is_cast = matches!(
        op.scalar(),
        Some(ScalarOp::ExtSI | ScalarOp::ExtUI | ScalarOp::TruncI)
    );
    if is_cast && operands[0].type_ref() == of {
        return Ok(operands[0]);
    }
    let new = builder.remake(op).operands(&operands).value(of)?;
    match op.name() {
        "math.ctlz" => builder.apply_with(ScalarOp::SubI, new, (wide_bits(from) - from).into()),
        "math.cttz" => builder.apply_with(ScalarOp::MinUI, new, from.into()),
        _ => Ok(new),
    }
}

fn extend_sign<'f>(builder: &Builder<'f>, value: Value<'f>, bits: u32) -> Result<Value<'f>> {
    let spare = (wide_bits(bits) - bits).into();
    builder.apply_with(
        ScalarOp::ShrSI,
        builder.apply_with(ScalarOp::ShlI, value, spare)?,
        spare,
    )
}

fn widen_contents<'f>(builder: &Builder<'f>, op: Op<'f>, name: &str, bits: u32) -> Result<()> {
    let Some(old) = op.attribute(name) else {
        return Ok(());
    };
    let Some(of) = old.tensor_type() else {
        let text = old.to_string();
        let number = text.split_once(" : ").unwrap_or_default().0;
        let new = builder.parse_attribute(&format!("{number} : i{}", wide_bits(bits)))?;
        return builder.set_attribute(op, name, new);
    };
    // Each element takes whole bytes, and a splat has just one.
    let number = |bytes: &[u8]| {
        let word = bytes
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | i128::from(byte));
        Constant::Integer(word << (128 - bits) >> (128 - bits))
    };
    let elements = old
        .as_bytes()
        .unwrap_or_default()
        .chunks(bits.div_ceil(8) as usize);
    let (shape, numbers) = (
        of.sizes().unwrap_or_default(),
        Vec::from_iter(elements.map(number)),
    );
    let dense = match numbers[..] {
        [only] => Some(Dense::splat(&shape, only)),
        _ => Dense::new(&shape, numbers),
    };
    let dense = dense.ok_or_else(|| op.error(ErrorKind::Unsupported, "needs dense contents"))?;
    builder.set_attribute(
        op,
        name,
        builder.dense_attribute(&dense, wide(builder, of)?)?,
    )
}
