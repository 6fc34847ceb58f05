//! Sorts, scans and loops over single elements, for formulas and for the lowering of an op that has
//! none. They serve for tensors and memrefs alike.
//!
//! The loops are `scf.for`, since bufferization cannot take an `affine.for` that carries tensors. Each
//! step is one, so they can become affine wherever their bounds are constants or sizes.

mod blocks;
mod counting;
mod filter;
mod insertion;
mod keys;
mod merge;
mod network;
mod radix;
mod rank;
mod rows;
mod scan;

pub use keys::Order;
pub use merge::{Overtakes, sorted, with_greatest_nan};
pub use rank::{gathered, ranked};
pub use scan::{Combine, scanned};

use crate::ops::Section;
use crate::{Access, Builder, Error, ErrorKind, Generic, Result, Size, Value};
use opsmith_model::plan::FloatPredicate;
use opsmith_model::quantity::Quantity;
use opsmith_model::{Container, Element, ScalarOp};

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

/// The bound of a loop that has `rounds` if `runs` holds, and else none.
fn only_if<'f>(f: &Builder<'f>, runs: Value<'f>, rounds: Size<'f>) -> Result<Size<'f>> {
    let choice = [runs, f.size(rounds)?, f.index(0)?];
    f.apply(ScalarOp::Select, &choice).map(Size::Dynamic)
}

/// A new array, which is a memref if `like` is one.
fn new_array<'f>(
    f: &Builder<'f>,
    like: Value<'f>,
    of: Element,
    sizes: &[Size<'f>],
) -> Result<Value<'f>> {
    if like.type_ref().is_memref() {
        return f.allocate(Container::MemRef, of, sizes);
    }
    f.allocate(Container::Tensor, of, sizes)
}

/// The access to an array that has a dimension for each loop but `axis`.
fn across(value: Value<'_>, axis: usize) -> Access<'_> {
    let loops = (0..=value.shape().len()).filter(|&index| index != axis);
    let subscripts = loops.map(Quantity::index).collect();
    Access { value, subscripts }
}

/// The outputs of `generic` after it has run.
fn written<'f>(generic: &Generic<'f>) -> Vec<Value<'f>> {
    let mut outputs = Vec::from_iter(generic.outputs.iter().map(|output| output.value));
    update(&mut outputs, &Vec::from_iter(generic.op.results()));
    outputs
}

/// Gives each element of `target` what `combine` makes of the same one of `source`, and of itself.
/// Returns the new tensor, or the memref.
///
/// # Errors
///
/// If `combine` fails.
pub fn mapped<'f>(
    f: &Builder<'f>,
    source: Value<'f>,
    target: Value<'f>,
    combine: Combine<'_, 'f>,
) -> Result<Value<'f>> {
    let (inputs, outputs) = ([Access::whole(source)], [Access::whole(target)]);
    let reduces = vec![false; target.shape().len()];
    let generic = Generic::build(f, &reduces, &inputs, &outputs, |f, pair| {
        Ok(vec![combine(f, [pair[0], pair[1]])?])
    })?;
    Ok(written(&generic)[0])
}

/// Combines one `row` of `source` into the slice of `target` that starts at `corner`, as [`mapped`] does.
/// The `sizes` of that row are those of the slice's last dimensions.
pub fn combine_slice<'f>(
    f: &Builder<'f>,
    (source, row): (Value<'f>, Value<'f>),
    (target, corner): (&mut Value<'f>, &[Size<'f>]),
    sizes: &[Size<'f>],
    combine: Combine<'_, 'f>,
) -> Result<()> {
    let sections = |offsets: &[Size<'f>]| {
        let ones = vec![Size::Static(1); offsets.len() - sizes.len()];
        let pairs = offsets.iter().zip(ones.iter().chain(sizes));
        let step = 1;
        Vec::from_iter(pairs.map(|(&offset, &size)| Section { offset, size, step }))
    };
    let access = |value: Value<'f>| {
        let ones = vec![Quantity::default(); value.shape().len() - sizes.len()];
        let loops = (0..sizes.len()).map(Quantity::index);
        let subscripts = ones.into_iter().chain(loops).collect();
        [Access { value, subscripts }]
    };
    let mut start = vec![Size::Static(0); sizes.len() + 1];
    start[0] = Size::Dynamic(row);
    let inputs = access(f.slice(source, &sections(&start))?);
    let outputs = access(f.slice(*target, &sections(corner))?);
    let reduces = vec![false; sizes.len()];
    let generic = Generic::build(f, &reduces, &inputs, &outputs, |f, pair| {
        Ok(vec![combine(f, [pair[0], pair[1]])?])
    })?;
    if let Some(part) = generic.op.results().next() {
        *target = f.insert_slice(part, *target, &sections(corner))?;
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
