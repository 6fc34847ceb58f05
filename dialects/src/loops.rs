//! Loops for the lowering of an op that has no formula, such as a scatter, a scan or a sort. They
//! serve for tensors and memrefs alike.
//!
//! They are `scf.for`, since bufferization cannot take an `affine.for` that carries tensors. Each
//! bound is a constant or a size, each step is one and nothing branches, so they can become affine.

mod merge;

pub use merge::{Overtakes, sorted, with_greatest_nan};

use crate::arith::{self, CmpFPredicate};
use crate::{affine, memref, tensor};
use opsmith_builder::{Builder, Error, ErrorKind, Result, Size, Value};

/// The first index of a loop, and its end.
pub type Range<'f> = (usize, Size<'f>);

/// Takes the index of each loop, and updates the state.
pub type Body<'a, 'f> = dyn FnMut(&Builder<'f>, &[Value<'f>], &mut [Value<'f>]) -> Result<()> + 'a;

/// The ranges that cover `array`.
///
/// # Errors
///
/// If its sizes cannot be read.
pub fn whole<'f>(f: &Builder<'f>, array: Value<'f>) -> Result<Vec<Range<'f>>> {
    Ok(f.dimensions(array)?
        .into_iter()
        .map(|size| (0, size))
        .collect())
}

/// Runs `body` at each point of `ranges`. The loops carry all of `state` but its memrefs.
///
/// # Errors
///
/// If `body` fails.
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
    for (slot, &value) in slots.zip(carried) {
        *slot = value;
    }
}

/// `values` without the memrefs, which change in place.
pub(crate) fn results(mut values: Vec<Value>) -> Vec<Value> {
    values.retain(|value| !value.type_ref().is_memref());
    values
}

/// Writes one element. A tensor is replaced by its next version.
///
/// # Errors
///
/// If `value` or `position` does not fit `array`.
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
pub(crate) fn copy<'f>(
    f: &Builder<'f>,
    sources: &[Value<'f>],
    from: &[Value<'f>],
    targets: &mut [Value<'f>],
    to: &[Value<'f>],
) -> Result<()> {
    for (&source, target) in sources.iter().zip(targets) {
        store(f, f.load(source, from)?, target, to)?;
    }
    Ok(())
}

/// `position`, with `index` along `axis`.
pub(crate) fn moved<'f>(position: &[Value<'f>], axis: usize, index: Value<'f>) -> Vec<Value<'f>> {
    [&position[..axis], &[index], &position[axis + 1..]].concat()
}

/// Takes the result so far and an element, and gives the next result.
pub type Combine<'a, 'f> = &'a dyn Fn(&Builder<'f>, [Value<'f>; 2]) -> Result<Value<'f>>;

/// Writes the running combination of `input` along `axis` into the first of `state`, and its last
/// element into the second. Unless it `is_inclusive`, it starts from the second, and lags by one.
///
/// # Errors
///
/// If `input` has no such `axis`, or `combine` fails.
pub fn scanned<'f>(
    f: &Builder<'f>,
    input: Value<'f>,
    mut state: [Value<'f>; 2],
    axis: usize,
    is_inclusive: bool,
    combine: Combine<'_, 'f>,
) -> Result<[Value<'f>; 2]> {
    check_axis(Some(input), axis)?;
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
        let start = if is_inclusive {
            f.load(input, position)?
        } else {
            f.load(state[1], &across(position))?
        };
        record(f, start, position, state)
    })?;
    ranges[axis].0 = 1;
    nest(f, &ranges, &mut state, &mut |f, position, state| {
        let previous = affine::apply([position[axis]], "affine_map<(d0) -> (d0 - 1)>");
        let before = moved(position, axis, f.emit(previous)?);
        let element = f.load(input, if is_inclusive { position } else { &before })?;
        let next = combine(f, [f.load(state[0], &before)?, element])?;
        record(f, next, position, state)
    })?;
    Ok(state)
}

fn check_axis(array: Option<Value>, axis: usize) -> Result<()> {
    if array.is_none_or(|array| axis >= array.shape().len()) {
        let problem = format!("there is no array with a dimension {axis} to go along");
        return Err(Error::new(ErrorKind::Emission, problem));
    }
    Ok(())
}

pub(crate) fn is_nan<'f>(f: &Builder<'f>, value: Value<'f>) -> Result<Value<'f>> {
    f.emit(arith::cmpf(value, value, CmpFPredicate::Uno))
}
