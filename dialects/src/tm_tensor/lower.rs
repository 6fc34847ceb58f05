//! Lowers attention to linalg, and the ops that have a region to loops. Each op has been verified.

use super::loops::{dimension, evaluate, moved, nest, previous, results, store, whole};
use crate::arith::{self, CmpIPredicate};
use crate::networks::attention::{Options, attend};
use opsmith_builder::model::Element;
use opsmith_builder::{Builder, Op, Result, Value};

/// The two values as they are if `condition` holds, and else swapped.
fn ordered<'f>(
    f: &Builder<'f>,
    condition: Value<'f>,
    [first, second]: [Value<'f>; 2],
) -> Result<[Value<'f>; 2]> {
    let select = |yes, no| f.apply("arith.select", &[condition, yes, no]);
    Ok([select(first, second)?, select(second, first)?])
}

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
    let (input, mut state) = (op.operand_group("inputs")[0], op.operand_group("outputs"));
    let (axis, is_inclusive) = (dimension(op), op.property("inclusive") == Some(true));
    let across = |position: &[Value<'f>]| [&position[..axis], &position[axis + 1..]].concat();
    let record = |f: &Builder<'f>, value, position: &[Value<'f>], state: &mut [Value<'f>]| {
        store(f, value, &mut state[0], position)?;
        store(f, value, &mut state[1], &across(position))
    };
    // Only the first elements need a start, but a loop over them all needs no test for emptiness.
    let mut ranges = whole(f, input)?;
    nest(f, &ranges, &mut state, &mut |f, position, state| {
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
        let next = evaluate(f, op, &[f.load(state[0], &before)?, element])?;
        record(f, next, position, state)
    })?;
    Ok(results(state))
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
                    offset = f.convert("arith.index_cast", offset, Element::Index)?;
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

/// Each element walks down the kept ones, and trades places with each that it beats.
pub fn topk<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (inputs, mut state) = (op.operand_group("inputs"), op.operand_group("outputs"));
    let axis = dimension(op);
    let slots = [(0, f.dimension(state[0], axis)?)];
    nest(
        f,
        &whole(f, inputs[0])?,
        &mut state,
        &mut |f, position, state| {
            let index = match inputs.get(1) {
                Some(&indices) => f.load(indices, position)?,
                None => f.emit(
                    arith::index_cast(position[axis]).result(state[1].type_ref().element_type()),
                )?,
            };
            let mut walk = [state[0], state[1], f.load(inputs[0], position)?, index];
            nest(f, &slots, &mut walk, &mut |f, slot, walk| {
                let place = moved(position, axis, slot[0]);
                let (arrays, candidate) = walk.split_at_mut(2);
                let kept = [f.load(arrays[0], &place)?, f.load(arrays[1], &place)?];
                let wins = evaluate(f, op, &[candidate[0], kept[0]])?;
                let loses = evaluate(f, op, &[kept[0], candidate[0]])?;
                let is_tied = f.emit(arith::cmpi(wins, loses, CmpIPredicate::Eq))?;
                let is_earlier = f.emit(arith::cmpi(candidate[1], kept[1], CmpIPredicate::Slt))?;
                let displaces = f.apply("arith.select", &[is_tied, is_earlier, wins])?;
                for ((array, candidate), kept) in arrays.iter_mut().zip(candidate).zip(kept) {
                    let [stays, goes_on] = ordered(f, displaces, [*candidate, kept])?;
                    store(f, stays, array, &place)?;
                    *candidate = goes_on;
                }
                Ok(())
            })?;
            state.copy_from_slice(&walk[..2]);
            Ok(())
        },
    )?;
    Ok(results(state))
}
