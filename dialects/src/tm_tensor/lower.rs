//! Lowers attention to linalg, and the ops that have a region to loops. Each op has been verified.

use super::region::{compared_floats, dimension, evaluate};
use crate::arith::{self, CmpIPredicate};
use crate::loops::{nest, results, scanned, sorted, store, whole, with_greatest_nan};
use crate::nn::attend::{Options, attend};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};

pub fn attention<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let options = Options {
        scale: op.property("scale"),
        causal: false,
        zero_masked_rows: true,
    };
    let output = op.operand_group("outputs").first().copied();
    let result = attend(f, &op.operand_group("inputs"), output, &options)?;
    Ok(results(vec![result]))
}

pub fn scan<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (input, outputs) = (op.operand_group("inputs")[0], op.operand_group("outputs"));
    let is_inclusive = op.property("inclusive") == Some(true);
    let combine = |f: &Builder<'f>, pair: [Value<'f>; 2]| evaluate(f, op, &pair);
    scanned(
        f,
        input,
        [outputs[0], outputs[1]],
        dimension(op),
        is_inclusive,
        &combine,
    )
    .map(|state| results(state.into()))
}

pub fn sort<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let overtakes = |f: &Builder<'f>, pairs: &[[Value<'f>; 2]]| {
        let mut pairs = pairs.to_vec();
        if let Some(key) = compared_floats(op) {
            pairs[key] = with_greatest_nan(f, pairs[key])?;
        }
        let is_in_order = evaluate(f, op, pairs.as_flattened())?;
        let reversed = Vec::from_iter(pairs.iter().flat_map(|&[left, right]| [right, left]));
        // On a tie both hold or neither, and the left one goes first.
        let is_reversed = evaluate(f, op, &reversed)?;
        f.emit(arith::cmpi(is_in_order, is_reversed, CmpIPredicate::Ult))
    };
    sorted(f, op.operand_group("outputs"), dimension(op), &overtakes).map(results)
}

pub fn scatter<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (inputs, mut state) = (op.operand_group("inputs"), op.operand_group("outputs"));
    let (updates, indices, rank) = (inputs[0], inputs[1], state[0].shape().len());
    let axes: Vec<usize> = op.property("dimension_map").unwrap_or_default();
    let ranges = whole(f, updates)?;
    nest(f, &ranges, &mut state, &mut |f, position, state| {
        let (row, within) = (position[0], &position[1..]);
        let mut target = [&vec![f.index(0)?; rank - within.len()][..], within].concat();
        for (column, &axis) in axes.iter().enumerate() {
            let mut offset = f.load(indices, &[row, f.index(column as i128)?])?;
            if offset.element() != Some(Element::Index) {
                offset = f.convert(ScalarOp::IndexCast, offset, Element::Index)?;
            }
            target[axis] = f.emit(arith::addi(target[axis], offset))?;
        }
        let pair = [f.load(updates, position)?, f.load(state[0], &target)?];
        store(f, evaluate(f, op, &pair)?, &mut state[0], &target)
    })?;
    Ok(results(state))
}
