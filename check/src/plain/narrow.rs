//! Compiled code has no integers of odd widths, such as `i4`, so each is kept in the next width that
//! has an element. Its sign fills the bits that are added.

use super::defined;
use opsmith_builder::ir::{Attribute, Block, TypeRef};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::rewrite::{Conversion, Dense, Selector};
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, Value};
use std::collections::HashMap;

/// The bits of each narrow argument, by the name of its function and its position.
pub type Widths = HashMap<(String, usize), u32>;

/// Whether `op` takes the bits of its operands as having no sign. Comparisons need not be listed,
/// since extending the sign keeps that order too.
fn ignores_sign(op: ScalarOp) -> bool {
    use ScalarOp::*;
    matches!(
        op,
        CeilDivUI | DivUI | RemUI | ShrUI | ExtUI | IndexCastUI | UIToFP | CtLz | CtPop
    )
}

/// The bits of the integers of `of`, if they are narrow.
fn bits(of: TypeRef) -> Option<u32> {
    let bits = of.integer_bits()?;
    (of.number().is_none() && (1..64).contains(&bits)).then_some(bits)
}

fn wide_bits(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

fn wide<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    let Some(bits) = bits(of) else { return Ok(of) };
    builder.with_element_type(of, builder.integer_type(wide_bits(bits))?)
}

pub fn widen(module: &mut Module) -> Result<Widths> {
    if !module.has_any(|op| defined(op).any(|value| bits(value.type_ref()).is_some())) {
        return Ok(Widths::new());
    }
    // All arithmetic is then on scalars, and in the open.
    module.run_passes("convert-elementwise-to-linalg, linalg-generalize-named-ops")?;
    module.edit(|builder| {
        let (mut widths, mut ops) = (Widths::new(), Vec::new());
        for function in builder.block()?.ops() {
            let name = function.symbol().unwrap_or_default();
            for argument in function.body(0).into_iter().flat_map(Block::arguments) {
                if let Some(bits) = bits(argument.type_ref()) {
                    widths.insert((name.to_string(), argument.position()), bits);
                }
            }
            let bits_of = |value: Option<Value>| bits(value?.type_ref());
            for op in function.walk() {
                ops.push((op, bits_of(op.operand(0)), bits_of(op.results().next())));
            }
        }
        Conversion::new()
            .types_with(|builder, of| Ok(bits(of).and(Some(vec![wide(builder, of)?]))))
            .retyping(Selector::ALL)
            .apply_here(builder)?;
        for (op, from, to) in ops {
            mend(&builder.at(op), op, from, to)?;
        }
        Ok(widths)
    })
}

/// Makes `op` mean what it did when its first operand had `from` bits and its result had `to`.
fn mend<'f>(builder: &Builder<'f>, op: Op<'f>, from: Option<u32>, to: Option<u32>) -> Result<()> {
    if op.name() == "memref.global"
        && let Some(of) = op.attribute("type").and_then(Attribute::as_type)
        && let Some(bits) = bits(of)
    {
        builder.set_attribute(op, "type", builder.type_attribute(wide(builder, of)?))?;
        return widen_contents(builder, op, "initial_value", bits);
    }
    let (Some(scalar), Some(_)) = (op.scalar(), from.or(to)) else {
        return Ok(());
    };
    if scalar == ScalarOp::Constant {
        return widen_contents(builder, op, "value", to.unwrap_or_default());
    }
    if let ScalarOp::AddUIExtended | ScalarOp::MulSIExtended | ScalarOp::MulUIExtended = scalar {
        let problem = "cannot be checked on integers of this width";
        return Err(op.error(ErrorKind::Unsupported, problem));
    }
    let mut new = arithmetic(builder, op, from.unwrap_or_default())?;
    if let Some(bits) = to {
        new = extend_sign(builder, new, bits)?;
    }
    builder.replace(op, &[new])
}

/// `from` is zero unless the first operand was narrow.
fn arithmetic<'f>(builder: &Builder<'f>, op: Op<'f>, from: u32) -> Result<Value<'f>> {
    use ScalarOp::*;
    let mut operands = op.operands();
    if from > 0 && op.scalar().is_some_and(ignores_sign) {
        for operand in &mut operands {
            *operand = builder.apply_with(AndI, *operand, (1 << from) - 1)?;
        }
    }
    let of = op.result()?.type_ref();
    if matches!(op.scalar(), Some(ExtSI | ExtUI | TruncI)) && operands[0].type_ref() == of {
        return Ok(operands[0]);
    }
    let new = builder.remake(op).operands(&operands).value(of)?;
    match op.scalar() {
        Some(CtLz) => builder.apply_with(SubI, new, (wide_bits(from) - from).into()),
        Some(CtTz) => builder.apply_with(MinUI, new, from.into()),
        _ => Ok(new),
    }
}

fn extend_sign<'f>(builder: &Builder<'f>, value: Value<'f>, bits: u32) -> Result<Value<'f>> {
    let spare = (wide_bits(bits) - bits).into();
    let at_top = builder.apply_with(ScalarOp::ShlI, value, spare)?;
    builder.apply_with(ScalarOp::ShrSI, at_top, spare)
}

fn widen_contents<'f>(builder: &Builder<'f>, op: Op<'f>, name: &str, bits: u32) -> Result<()> {
    let Some(old) = op.attribute(name) else {
        return Ok(());
    };
    let Some(of) = old.tensor_type() else {
        // Only MLIR's printer and parser know the value of an integer of such a width.
        let text = old.to_string();
        let number = text.split_once(" : ").unwrap_or_default().0;
        let new = builder.parse_attribute(&format!("{number} : i{}", wide_bits(bits)))?;
        return builder.set_attribute(op, name, new);
    };
    // Each element takes whole bytes, and a splat has just one.
    let number = |bytes: &[u8]| {
        let append = |word, &byte| word << 8 | i128::from(byte);
        let word: i128 = bytes.iter().rev().fold(0, append);
        Constant::Integer(word << (128 - bits) >> (128 - bits))
    };
    let bytes = old.as_bytes().unwrap_or_default();
    let numbers = Vec::from_iter(bytes.chunks(bits.div_ceil(8) as usize).map(number));
    let shape = of.sizes().unwrap_or_default();
    let dense = match numbers[..] {
        [only] => Some(Dense::splat(&shape, only)),
        _ => Dense::new(&shape, numbers),
    };
    let dense = dense.ok_or_else(|| op.error(ErrorKind::Unsupported, "needs dense contents"))?;
    let new = builder.dense_attribute(&dense, wide(builder, of)?)?;
    builder.set_attribute(op, name, new)
}
