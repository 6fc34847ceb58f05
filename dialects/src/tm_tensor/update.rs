//! Lowers `tm_tensor.scatter` to a loop over its rows, each of which is one element or one generic.

use super::columns::Rows;
use super::region::evaluate;
use crate::arith;
use crate::loops::{combine_slice, nest, results, store};
use opsmith_builder::model::Element;
use opsmith_builder::{Builder, Op, Result, Size, Value};

/// A slice of fewer elements would not fill a vector.
const SMALLEST_SLICE: usize = 8;

pub fn scatter<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (inputs, mut state) = (op.operand_group("inputs"), op.operand_group("outputs"));
    let (updates, indices, rank) = (inputs[0], inputs[1], state[0].shape().len());
    let axes: Vec<usize> = op.property("dimension_map").unwrap_or_default();
    let sizes = f.dimensions(updates)?.split_off(1);
    let elements = (sizes.iter()).try_fold(1usize, |all, size| all.checked_mul(size.known()?));
    let takes_slices = elements.is_none_or(|elements| elements >= SMALLEST_SLICE)
        && [updates, state[0]].into_iter().all(can_be_sliced);
    let combine = |f: &Builder<'f>, pair: [Value<'f>; 2]| evaluate(f, op, &pair);
    let rows = Rows::of(f, updates)?;
    nest(f, &rows.ranges(), &mut state, &mut |f, counters, state| {
        let (row, mut corner) = (rows.at(f, counters)?, vec![Size::Static(0); rank]);
        for (column, &axis) in axes.iter().enumerate() {
            let offset = row.element(f, indices, column)?;
            corner[axis] = Size::Dynamic(f.index_cast(offset, Element::Index)?);
        }
        if takes_slices {
            let (source, target) = ((updates, row.number), (&mut state[0], &corner[..]));
            return combine_slice(f, source, target, &sizes, &combine);
        }
        let corner = corner.into_iter().map(|offset| f.size(offset));
        let corner = corner.collect::<Result<Vec<_>>>()?;
        let update = |f: &Builder<'f>, new, place: &[Value<'f>], target: &mut Value<'f>| {
            store(
                f,
                combine(f, [new, f.load(*target, place)?])?,
                target,
                place,
            )
        };
        if elements == Some(1) {
            return update(f, row.element(f, updates, 0)?, &corner, &mut state[0]);
        }
        let ranges = Vec::from_iter(sizes.iter().map(|&size| (0, size)));
        nest(f, &ranges, state, &mut |f, within, state| {
            let mut place = corner.clone();
            for (offset, &index) in place.iter_mut().rev().zip(within.iter().rev()) {
                *offset = f.emit(arith::addi(*offset, index))?;
            }
            let new = f.load(updates, &[&[row.number], within].concat())?;
            update(f, new, &place, &mut state[0])
        })
    })?;
    Ok(results(state))
}

/// MLIR's verifier refuses even an empty slice of a dimension that has no elements.
fn can_be_sliced(array: Value) -> bool {
    let of = array.type_ref();
    !array.shape().contains(&Some(0)) && (of.is_tensor() || of.strides().is_some())
}
