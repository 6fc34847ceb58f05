//! Lowers `tm_tensor.sort` to a stable merge sort from the bottom up, which does not branch.

use super::loops::{dimension, evaluate, moved, nest, results, store, whole};
use crate::arith::{self, CmpIPredicate};
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Builder, Op, Result, Size, Value};

pub fn sort<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let outputs = op.operand_group("outputs");
    let (count, axis, all) = (outputs.len(), dimension(op), whole(f, outputs[0])?);
    let mut ranges = all.clone();
    let along = ranges.remove(axis);
    ranges.push(along);
    let (length, mut state) = (f.size(along.1)?, outputs.clone());
    for output in outputs {
        state.push(spare(f, output)?);
    }
    // The cursor is in an array, since `--lower-to-affine` leaves a loop that carries a scalar.
    let container = match state[0].type_ref().is_memref() {
        true => Container::MemRef,
        false => Container::Tensor,
    };
    let mut cursor = f.allocate(container, Element::Index, &[])?;
    store(f, f.index(0)?, &mut cursor, &[])?;
    state.insert(count, cursor);
    // Each pass merges pairs of sorted runs into the spare arrays, and copies those back.
    let passes = [(0, passes(f, along.1)?)];
    nest(f, &passes, &mut state, &mut |f, pass, state| {
        let (arrays, scratch) = state.split_at_mut(count);
        let width = f.emit(arith::shli(f.index(1)?, pass[0]))?;
        let merge = Merge {
            op,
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
    Ok(results(state[..count].to_vec()))
}

/// An array like `array` that may be overwritten. A tensor is its own, since it never changes.
fn spare<'f>(f: &Builder<'f>, array: Value<'f>) -> Result<Value<'f>> {
    match array.element().filter(|_| array.type_ref().is_memref()) {
        Some(element) => f.allocate(Container::MemRef, element, &f.dimensions(array)?),
        None => Ok(array),
    }
}

/// How often a width of 1 must double to cover `length`.
fn passes<'f>(f: &Builder<'f>, length: Size<'f>) -> Result<Size<'f>> {
    Ok(match length {
        Size::Static(length) => Size::Static(length.next_power_of_two().ilog2() as usize),
        Size::Dynamic(length) => {
            let last = f.emit(arith::subi(arith::maxui(length, 1), 1))?;
            let zeros = f.apply("math.ctlz", &[last])?;
            Size::Dynamic(f.emit(arith::subi(f.index(64)?, zeros))?)
        }
    })
}

fn copy<'f>(
    f: &Builder<'f>,
    sources: &[Value<'f>],
    from: &[Value<'f>],
    targets: &mut [Value<'f>],
    to: &[Value<'f>],
) -> Result<()> {
    let mut pairs = sources.iter().zip(targets);
    pairs.try_for_each(|(&source, target)| store(f, f.load(source, from)?, target, to))
}

/// One pass over `arrays`, whose runs of `width` elements are sorted.
struct Merge<'a, 'f> {
    op: Op<'f>,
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
        let (axis, length, width) = (dimension(self.op), self.length, self.width);
        let less = |left, right| f.emit(arith::cmpi(left, right, CmpIPredicate::Ult));
        let select = |condition, yes, no| f.apply("arith.select", &[condition, yes, no]);
        let index = position[axis];
        let within = arith::andi(index, arith::subi(arith::addi(width, width), 1));
        let start = f.emit(arith::subi(index, within))?;
        let middle = f.emit(arith::minui(arith::addi(start, width), length))?;
        let end = f.emit(arith::minui(arith::addi(middle, width), length))?;
        let left = select(less(start, index)?, f.load(*cursor, &[])?, start)?;
        let right = f.emit(arith::subi(arith::addi(middle, index), left))?;
        // A run that is used up is read at its end, to no effect.
        let mut pairs = Vec::new();
        for &array in self.arrays {
            let load = |index: Value<'f>| {
                let inside = f.emit(arith::minui(index, arith::subi(length, 1)))?;
                f.load(array, &moved(position, axis, inside))
            };
            pairs.push([load(left)?, load(right)?]);
        }
        let is_in_order = evaluate(f, self.op, pairs.as_flattened())?;
        pairs.iter_mut().for_each(|pair| pair.reverse());
        let is_reversed = evaluate(f, self.op, pairs.as_flattened())?;
        // On a tie both hold or neither, and the left one goes first.
        let overtakes = f.emit(arith::andi(
            less(is_in_order, is_reversed)?,
            less(right, end)?,
        ))?;
        let takes_left = less(overtakes, less(left, middle)?)?;
        let next = select(takes_left, f.emit(arith::addi(left, 1))?, left)?;
        store(f, next, cursor, &[])?;
        Ok(moved(position, axis, select(takes_left, left, right)?))
    }
}
