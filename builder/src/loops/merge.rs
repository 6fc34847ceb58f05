//! A stable merge sort from the bottom up, which does not branch. It takes any comparison.

use super::{check_axis, copy, is_nan, moved, nest, new_array, store, whole};
use crate::{Builder, Result, Size, Value};
use opsmith_model::Element;
use opsmith_model::ScalarOp::{AddI, AndI, CtLz, MaxUI, MinUI, OrI, Select, ShlI, SubI, UIToFP};
use opsmith_model::plan::IntegerPredicate::Ult;

/// Takes a left and a right element of each array, and says whether the right one must go first.
pub type Overtakes<'a, 'f> = &'a dyn Fn(&Builder<'f>, &[[Value<'f>; 2]]) -> Result<Value<'f>>;

/// Two floats that compare as `pair` would if a NaN were greater than any number, as in PyTorch.
///
/// # Errors
///
/// If they are not floats of one type.
pub fn with_greatest_nan<'f>(
    f: &Builder<'f>,
    [left, right]: [Value<'f>; 2],
) -> Result<[Value<'f>; 2]> {
    let flags = [is_nan(f, left)?, is_nan(f, right)?];
    let has_nan = f.apply(OrI, &flags)?;
    let ranked = |value: Value<'f>, flag| {
        let rank = f.op(UIToFP).operands(&[flag]).value(value.type_ref())?;
        f.apply(Select, &[has_nan, rank, value])
    };
    Ok([ranked(left, flags[0])?, ranked(right, flags[1])?])
}

/// `outputs`, which have one shape, reordered together along `axis`. Memrefs change in place.
///
/// The sort is stable.
///
/// # Errors
///
/// If there is no output, the first has no such `axis`, or `overtakes` fails.
pub fn sorted<'f>(
    f: &Builder<'f>,
    outputs: Vec<Value<'f>>,
    axis: usize,
    overtakes: Overtakes<'_, 'f>,
) -> Result<Vec<Value<'f>>> {
    check_axis(outputs.first().copied(), axis)?;
    let (count, all) = (outputs.len(), whole(f, outputs[0])?);
    let mut ranges = all.clone();
    let along = ranges.remove(axis);
    ranges.push(along);
    let (length, mut state) = (f.size(along.1)?, outputs.clone());
    for output in outputs {
        state.push(spare(f, output)?);
    }
    // The cursor is in an array, since `--lower-to-affine` leaves a loop that carries a scalar.
    let mut cursor = new_array(f, state[0], Element::Index, &[])?;
    store(f, f.index(0)?, &mut cursor, &[])?;
    state.insert(count, cursor);
    // Each pass merges pairs of sorted runs into the spare arrays, and copies those back.
    let passes = [(0, passes(f, along.1)?)];
    nest(f, &passes, &mut state, &mut |f, pass, state| {
        let (arrays, scratch) = state.split_at_mut(count);
        let width = f.apply(ShlI, &[f.index(1)?, pass[0]])?;
        let merge = Merge {
            axis,
            overtakes,
            arrays,
            length,
            width,
        };
        nest(f, &ranges, scratch, &mut |f, indices, scratch| {
            let mut position = indices.to_vec();
            position[axis..].rotate_right(1);
            let source = merge.next(f, &position, &mut scratch[0])?;
            copy(f, arrays, &source, &mut scratch[1..], &position)
        })?;
        nest(f, &all, arrays, &mut |f, position, arrays| {
            copy(f, &scratch[1..], position, arrays, position)
        })
    })?;
    Ok(state[..count].to_vec())
}

/// An array like `array` that may be overwritten. A tensor is its own, since it never changes.
fn spare<'f>(f: &Builder<'f>, array: Value<'f>) -> Result<Value<'f>> {
    if array.type_ref().is_memref() {
        f.allocate_like(array, &f.dimensions(array)?)
    } else {
        Ok(array)
    }
}

/// How often a width of 1 must double to cover `length`.
fn passes<'f>(f: &Builder<'f>, length: Size<'f>) -> Result<Size<'f>> {
    Ok(match length {
        Size::Static(length) => Size::Static(length.next_power_of_two().ilog2() as usize),
        Size::Dynamic(length) => {
            let last = f.apply_with(SubI, f.apply_with(MaxUI, length, 1)?, 1)?;
            let zeros = f.apply(CtLz, &[last])?;
            Size::Dynamic(f.apply(SubI, &[f.index(64)?, zeros])?)
        }
    })
}

/// One pass over `arrays`, whose runs of `width` elements are sorted.
struct Merge<'a, 'f> {
    axis: usize,
    overtakes: Overtakes<'a, 'f>,
    arrays: &'a [Value<'f>],
    length: Value<'f>,
    width: Value<'f>,
}

impl<'f> Merge<'_, 'f> {
    /// Where the element for `position` comes from. `cursor` holds the next one of the left run.
    fn next(
        &self,
        f: &Builder<'f>,
        position: &[Value<'f>],
        cursor: &mut Value<'f>,
    ) -> Result<Vec<Value<'f>>> {
        let (axis, length, width) = (self.axis, self.length, self.width);
        let less = |left, right| f.compare_integers(Ult, left, right);
        let select = |condition, yes, no| f.apply(Select, &[condition, yes, no]);
        let index = position[axis];
        let within = f.apply_with(SubI, f.apply(AddI, &[width, width])?, 1)?;
        let start = f.apply(SubI, &[index, f.apply(AndI, &[index, within])?])?;
        let middle = f.apply(MinUI, &[f.apply(AddI, &[start, width])?, length])?;
        let end = f.apply(MinUI, &[f.apply(AddI, &[middle, width])?, length])?;
        let left = select(less(start, index)?, f.load(*cursor, &[])?, start)?;
        let right = f.apply(SubI, &[f.apply(AddI, &[middle, index])?, left])?;
        // A run that is used up is read at its end, to no effect.
        let mut pairs = Vec::new();
        for &array in self.arrays {
            let load = |index: Value<'f>| {
                let inside = f.apply(MinUI, &[index, f.apply_with(SubI, length, 1)?])?;
                f.load(array, &moved(position, axis, inside))
            };
            pairs.push([load(left)?, load(right)?]);
        }
        let overtakes = f.apply(AndI, &[(self.overtakes)(f, &pairs)?, less(right, end)?])?;
        let takes_left = less(overtakes, less(left, middle)?)?;
        let next = select(takes_left, f.apply_with(AddI, left, 1)?, left)?;
        store(f, next, cursor, &[])?;
        Ok(moved(position, axis, select(takes_left, left, right)?))
    }
}
