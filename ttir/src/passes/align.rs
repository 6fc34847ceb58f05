//! Removes `i1` where a wider type is at hand.

use super::opaque::is_opaque;
use super::truth::{gives_truth, is_bitwise, is_boolean, is_shift};
use super::{required, tidy};
use crate::build::{element, is_bit, number};
use crate::precision::{common, holds, mixes_signs};
use crate::*;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::{Builder, Module, Op, Result, Value};
use opsmith_macros::pass;
use std::collections::{HashMap, HashSet};

/// Gives comparisons, logical ops and their users the type of their operands in place of `i1`.
#[pass]
pub fn ttir_predicate_type_alignment(module: &mut Module) -> Result<()> {
    tidy(module)?;
    module.edit(|f| {
        let ops = Vec::from_iter(f.block()?.ops().flat_map(Op::walk));
        let opaque = ops.iter().copied().filter(|&op| is_opaque(op)).collect();
        let mut alignment = Alignment {
            opaque,
            widened: HashMap::new(),
        };
        let mut others = Vec::new();
        for op in ops {
            if alignment.opaque.contains(&op) || !alignment.align(&f.at(op), op)? {
                others.push(op);
            }
        }
        for op in others {
            alignment.restore(&f.at(op), op)?;
        }
        Ok(())
    })
}

struct Alignment<'f> {
    opaque: HashSet<Op<'f>>,
    /// The old type of each value that was `i1`. It still holds only 0 and 1.
    widened: HashMap<Value<'f>, TypeRef<'f>>,
}

impl<'f> Alignment<'f> {
    fn was_bit(&self, x: Value<'f>) -> bool {
        is_bit(x) || self.widened.contains_key(&x)
    }

    /// Widens `op` if a rule says so. Returns whether it is right with the operands that it then has.
    fn align(&mut self, f: &Builder<'f>, op: Op<'f>) -> Result<bool> {
        let (Some(result), Some(first)) = (op.results().next(), op.operand(0)) else {
            return Ok(false);
        };
        if op.is::<binary>() {
            return self.align_binary(f, op);
        } else if let Some(choice) = op.fields::<r#where>() {
            let branch = choice.if_true;
            if is_bit(first) && !is_bit(branch) && branch.type_ref() == choice.if_false.type_ref() {
                cast_operand(f, op, 0, element(branch))?;
            }
            return Ok(true);
        }
        let moves_bits = (op.is::<tm>() || op.is::<broadcast>()) && self.was_bit(first);
        let follows = moves_bits || op.is::<logical_not>() || op.is::<reduce_or>();
        if follows && is_bit(result) && number(first).is_some() {
            self.widen(f, result, element(first))?;
        }
        Ok(follows || gives_truth(op) || op.is::<typecast>())
    }

    fn align_binary(&mut self, f: &Builder<'f>, op: Op<'f>) -> Result<bool> {
        let (operands, result) = (op.operands(), op.result()?);
        let wide = Vec::from_iter(operands.iter().copied().filter(|&x| !is_bit(x)));
        let agree = wide.iter().all(|&x| element(x) == element(wide[0]));
        let candidates = if !is_bit(result) {
            vec![result]
        } else if agree || op.is::<comparison>() {
            wide
        } else {
            Vec::new()
        };
        let Some(&like) = candidates.iter().find(|&&like| self.keeps_values(op, like)) else {
            return Ok(gives_truth(op));
        };
        for position in 0..operands.len() {
            cast_operand(f, op, position, element(like))?;
        }
        self.widen(f, result, element(like))?;
        Ok(true)
    }

    /// Whether the binary `op` gives the same if all its tensors have the elements of `like`.
    fn keeps_values(&self, op: Op<'f>, like: Value<'f>) -> bool {
        let (operands, Some(to)) = (op.operands(), number(like)) else {
            return false;
        };
        let numbers = operands.iter().filter(|&&x| !self.was_bit(x));
        let Some(numbers) = numbers.map(|&x| number(x)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        // The op itself would convert its operands to this type.
        let is_implied = if gives_truth(op) {
            op.is::<comparison>() && to == common(numbers.iter().copied())
        } else {
            to == common(numbers.iter().copied().chain([to]))
        };
        let is_implied = is_implied && !mixes_signs(&[&numbers[..], &[to]].concat());
        let survives = |&x: &Value<'f>| {
            self.was_bit(x) || is_boolean(x) || number(x).is_some_and(|own| holds(to, own))
        };
        let is_exact = is_implied || operands.iter().all(survives);
        if gives_truth(op) {
            is_exact || required::rounds_operands(op)
        } else if op.results().any(is_bit) {
            // Only these give 0 or 1 from 0 and 1.
            let is_closed = op.is::<multiply>() || op.is::<maximum>() || op.is::<minimum>();
            numbers.is_empty() && (is_closed || is_bitwise(op) && !to.is_float())
        } else if is_shift(op) {
            // The width of what is shifted matters.
            is_exact && !self.was_bit(operands[0]) && number(operands[0]) == Some(to)
        } else {
            is_exact
        }
    }

    fn widen(&mut self, f: &Builder<'f>, value: Value<'f>, to: TypeRef<'f>) -> Result<()> {
        if element(value) != to {
            self.widened.insert(value, value.type_ref());
            f.set_type(value, with_element(f, value, to)?)?;
        }
        Ok(())
    }

    /// Gives `op` its operands in the types that they had.
    fn restore(&self, f: &Builder<'f>, op: Op<'f>) -> Result<()> {
        for (position, x) in op.operands().into_iter().enumerate() {
            if let Some(&old) = self.widened.get(&x) {
                f.set_operand(op, position, f.emit(typecast(x).result(old))?)?;
            }
        }
        Ok(())
    }
}

fn cast_operand<'f>(f: &Builder<'f>, op: Op<'f>, position: usize, to: TypeRef<'f>) -> Result<()> {
    if let Some(x) = op.operand(position).filter(|&x| element(x) != to) {
        let cast = f.emit(typecast(x).result(with_element(f, x, to)?))?;
        f.set_operand(op, position, cast)?;
    }
    Ok(())
}

/// The type of `like` with other elements, also in its layout.
fn with_element<'f>(f: &Builder<'f>, like: Value<'f>, to: TypeRef<'f>) -> Result<TypeRef<'f>> {
    let encoding = like.type_ref().encoding();
    let layout = encoding.and_then(|it| layout_with_element(&it.to_string(), &to.to_string()));
    let layout = layout.map(|text| f.parse_attribute(&text)).transpose()?;
    f.tensor_type(like.shape(), to, layout.or(encoding))
}

/// A TTNN layout has `memref<2x4xf32, ..>`, or `memref<1x1x!ttcore.tile<32x32, f32>, ..>`.
fn layout_with_element(text: &str, to: &str) -> Option<String> {
    let (_, memref) = text
        .strip_prefix("#ttnn.ttnn_layout<")?
        .split_once("memref<")?;
    let scalar = memref.trim_start_matches(|it: char| it.is_ascii_digit() || it == 'x');
    let (old, to) = match scalar.strip_prefix("!ttcore.tile<") {
        // A tile spells `ui8` as `u8`, and has only one signed integer.
        Some(tile) if to == "i32" => (tile.split_once(',')?.1.trim_start(), "si32".into()),
        Some(tile) => (tile.split_once(',')?.1.trim_start(), to.replace("ui", "u")),
        None => (scalar, to.to_owned()),
    };
    let before = &text[..text.len() - old.len()];
    Some(format!("{before}{to}{}", &old[old.find([',', '>'])?..]))
}
