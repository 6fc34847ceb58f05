//! Lowers attention to linalg, and the ops that have a region to loops. Each op has been verified.

use super::loops::{dimension, evaluate, moved, nest, previous, results, store, whole};
use crate::arith;
use crate::nn::attend::{Options, attend};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};

pub fn attention<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let options = Options {
        scale: op.property("scale"),
        causal: false,
        zero_masked_rows: true,
    };
    let output = op.operand_group("outputs").first().copied();
    Ok(results(vec![attend(
        f,
        &op.operand_group("inputs"),
        output,
        &options,
    )?]))
}

pub fn scan<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (input, outputs) = (op.operand_group("inputs")[0], op.operand_group("outputs"));
    let is_inclusive = op.property("inclusive") == Some(true);
    let combine = |f: &Builder<'f>, pair: [Value<'f>; 2]| evaluate(f, op, &pair);
    scanned(f, input, outputs, dimension(op), is_inclusive, &combine).map(results)
}

/// Takes the result so far and an element, and gives the next result.
pub type Combine<'a, 'f> = &'a dyn Fn(&Builder<'f>, [Value<'f>; 2]) -> Result<Value<'f>>;

/// Writes the running combination of `input` along `axis`, and its last element, into `state`.
pub fn scanned<'f>(
    f: &Builder<'f>,
    input: Value<'f>,
    mut state: Vec<Value<'f>>,
    axis: usize,
    is_inclusive: bool,
    combine: Combine<'_, 'f>,
) -> Result<Vec<Value<'f>>> {
    let across = |position: &[Value<'f>]| [&position[..axis], &position[axis + 1..]].concat();
    let record = |f: &Builder<'f>, value, position: &[Value<'f>], state: &mut [Value<'f>]| {
        store(f, value, &mut state[0], position)?;
        store(f, value, &mut state[1], &across(position))
    };
    // Only the first elements need a start. If there may be none, a loop over them all needs no test.
    let mut ranges = whole(f, input)?;
    let mut first = ranges.clone();
    if let Size::Static(size) = &mut first[axis].1 {
        *size = (*size).min(1);
    }
    nest(f, &first, &mut state, &mut |f, position, state| {
        let start = match is_inclusive {
            true => f.load(input, position)?,
            false => f.load(state[1], &across(position))?,
        };
        record(f, start, position, state)
    })?;
    ranges[axis].0 = 1;
    nest(f, &ranges, &mut state, &mut |f, position, state| {
        let before = moved(position, axis, previous(f, position[axis])?);
        let element = f.load(input, if is_inclusive { position } else { &before })?;
        let next = combine(f, [f.load(state[0], &before)?, element])?;
        record(f, next, position, state)
    })?;
    Ok(state)
}

pub fn scatter<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (inputs, mut state) = (op.operand_group("inputs"), op.operand_group("outputs"));
    let (updates, indices, rank) = (inputs[0], inputs[1], state[0].shape().len());
    let axes: Vec<usize> = op.property("dimension_map").unwrap_or_default();
    nest(
        f,
        &whole(f, updates)?,
        &mut state,
        &mut |f, position, state| {
            let (row, within) = (position[0], &position[1..]);
            let mut target = [&vec![f.index(0)?; rank - within.len()][..], within].concat();
            for (column, &axis) in axes.iter().enumerate() {
                let mut offset = f.load(indices, &[row, f.index(column as i128)?])?;
                if offset.element() != Some(Element::Index) {
                    offset = f.convert(ScalarOp::IndexCast, offset, Element::Index)?;
                }
                target[axis] = f.emit(arith::addi(target[axis], offset))?;
            }
            let next = evaluate(
                f,
                op,
                &[f.load(updates, position)?, f.load(state[0], &target)?],
            )?;
            store(f, next, &mut state[0], &target)
        },
    )?;
    Ok(results(state))
}
