//! Loops for the lowering of an op that has no formula, such as a scatter, a scan or a sort. They
//! serve for tensors and memrefs alike, and can become affine.

pub use opsmith_builder::loops::{
    Body, Overtakes, Range, nest, sorted, store, whole, with_greatest_nan,
};
pub(crate) use opsmith_builder::loops::{copy, is_nan, moved, results};

use crate::affine;
use opsmith_builder::loops::check_axis;
use opsmith_builder::{Builder, Result, Size, Value};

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
