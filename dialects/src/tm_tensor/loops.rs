//! Loop nests that serve for tensors and memrefs alike.
//!
//! They are `scf.for`, since bufferization cannot take an `affine.for` that carries tensors. Each
//! bound is a constant or a size, each step is one and nothing branches, so they can become affine.

use crate::arith::{self, CmpFPredicate};
use crate::{affine, memref, tensor};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, ErrorKind, Op, Result, Size, Value};

/// The first index of a loop, and its end.
pub type Range<'f> = (usize, Size<'f>);

/// Takes the index of each loop, and updates the state.
type Body<'a, 'f> = dyn FnMut(&Builder<'f>, &[Value<'f>], &mut [Value<'f>]) -> Result<()> + 'a;

pub fn dimension(op: Op) -> usize {
    op.property("dimension").unwrap_or_default()
}

/// The ranges that cover `array`.
pub fn whole<'f>(f: &Builder<'f>, array: Value<'f>) -> Result<Vec<Range<'f>>> {
    Ok(f.dimensions(array)?
        .into_iter()
        .map(|size| (0, size))
        .collect())
}

/// Runs `body` at each point of `ranges`. The loops carry all of `state` but its memrefs.
pub fn nest<'f>(
    f: &Builder<'f>,
    ranges: &[Range<'f>],
    state: &mut [Value<'f>],
    body: &mut Body<'_, 'f>,
) -> Result<()> {
    let Some((&(start, end), inner)) = ranges.split_first() else {
        return body(f, &[], state);
    };
    let bounds = [f.index(start as i128)?, f.size(end)?, f.index(1)?];
    let last = f.for_loop(bounds, &results(state.to_vec()), |f, index, carried| {
        let mut state = state.to_vec();
        update(&mut state, carried);
        nest(f, inner, &mut state, &mut |f, indices, state| {
            body(f, &[&[index], indices].concat(), state)
        })?;
        Ok(results(state))
    })?;
    update(state, &last);
    Ok(())
}

fn update<'f>(state: &mut [Value<'f>], carried: &[Value<'f>]) {
    let slots = state.iter_mut().filter(|slot| !slot.type_ref().is_memref());
    slots.zip(carried).for_each(|(slot, &value)| *slot = value);
}

/// `values` without the memrefs, which change in place.
pub fn results(mut values: Vec<Value>) -> Vec<Value> {
    values.retain(|value| !value.type_ref().is_memref());
    values
}

/// Writes one element. A tensor is replaced by its next version.
pub fn store<'f>(
    f: &Builder<'f>,
    value: Value<'f>,
    array: &mut Value<'f>,
    position: &[Value<'f>],
) -> Result<()> {
    if array.type_ref().is_memref() {
        return f.emit(memref::store(value, *array, position));
    }
    *array = f.emit(tensor::insert(value, *array, position).result(array.type_ref()))?;
    Ok(())
}

/// Copies one element of each of `sources`.
pub fn copy<'f>(
    f: &Builder<'f>,
    sources: &[Value<'f>],
    from: &[Value<'f>],
    targets: &mut [Value<'f>],
    to: &[Value<'f>],
) -> Result<()> {
    let mut pairs = sources.iter().zip(targets);
    pairs.try_for_each(|(&source, target)| store(f, f.load(source, from)?, target, to))
}

/// `position`, with `index` along `axis`.
pub fn moved<'f>(position: &[Value<'f>], axis: usize, index: Value<'f>) -> Vec<Value<'f>> {
    [&position[..axis], &[index], &position[axis + 1..]].concat()
}

/// `index - 1`
pub fn previous<'f>(f: &Builder<'f>, index: Value<'f>) -> Result<Value<'f>> {
    f.emit(affine::apply([index], "affine_map<(d0) -> (d0 - 1)>"))
}

/// Copies the region of `op` to the insertion point, and returns what it yields for `arguments`.
pub fn evaluate<'f>(f: &Builder<'f>, op: Op<'f>, arguments: &[Value<'f>]) -> Result<Value<'f>> {
    let malformed = || op.error(ErrorKind::Ir, "needs a region that yields a value");
    let block = op.body(0).ok_or_else(malformed)?;
    let mut mapping: Mapping = block.arguments().zip(arguments.iter().copied()).collect();
    for inner in block.ops().filter(|inner| !inner.is_terminator()) {
        f.copy(inner, &mut mapping)?;
    }
    let yielded = block
        .last()
        .and_then(|end| end.operand(0))
        .ok_or_else(malformed)?;
    Ok(mapping.get(&yielded).copied().unwrap_or(yielded))
}

/// The position of the pair of arguments that the region of `op` compares, if all it does is an
/// `arith.cmpf`. A NaN then ties with everything, which is no order that a sort can keep.
pub fn compared_floats(op: Op) -> Option<usize> {
    let block = op.body(0)?;
    let comparison = block.last()?.operand(0)?.definition()?;
    let pair = |side| {
        let value = comparison.operand(side)?;
        block
            .arguments()
            .position(|argument| argument == value)
            .map(|position| position / 2)
    };
    pair(0).filter(|&first| comparison.scalar() == Some(ScalarOp::CmpF) && Some(first) == pair(1))
}

pub fn is_nan<'f>(f: &Builder<'f>, value: Value<'f>) -> Result<Value<'f>> {
    f.emit(arith::cmpf(value, value, CmpFPredicate::Uno))
}
