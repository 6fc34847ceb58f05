//! Loops over single elements, for a sort and for the lowering of an op that has no formula. They
//! serve for tensors and memrefs alike.
//!
//! They are `scf.for`, since bufferization cannot take an `affine.for` that carries tensors. Each
//! bound is a constant or a size, each step is one and nothing branches, so they can become affine.

mod merge;

pub use merge::{Overtakes, sorted, with_greatest_nan};

use crate::{Builder, Error, ErrorKind, Result, Size, Value};
use opsmith_model::plan::FloatPredicate;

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
pub fn results(mut values: Vec<Value>) -> Vec<Value> {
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
    *array = f.store(value, *array, position)?;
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
    for (&source, target) in sources.iter().zip(targets) {
        store(f, f.load(source, from)?, target, to)?;
    }
    Ok(())
}

/// `position`, with `index` along `axis`.
pub fn moved<'f>(position: &[Value<'f>], axis: usize, index: Value<'f>) -> Vec<Value<'f>> {
    [&position[..axis], &[index], &position[axis + 1..]].concat()
}

/// Fails unless there is an `array`, and it has the dimension `axis`.
pub fn check_axis(array: Option<Value>, axis: usize) -> Result<()> {
    if array.is_none_or(|array| axis >= array.shape().len()) {
        let problem = format!("there is no array with a dimension {axis} to go along");
        return Err(Error::new(ErrorKind::Emission, problem));
    }
    Ok(())
}

/// Whether the float `value` is a NaN.
pub fn is_nan<'f>(f: &Builder<'f>, value: Value<'f>) -> Result<Value<'f>> {
    f.compare_floats(FloatPredicate::Uno, value, value)
}
