//! Lowers `tm_tensor.topk`: by insertion if it keeps few elements, and else by sorting.
//! If its region only compares, no more of the input than can be kept gets that far.

use super::region::{compared_floats, comparison, dimension, evaluate};
use crate::affine;
use crate::arith::{self, CmpIPredicate};
use crate::loops::{
    Order, copy, gathered, is_nan, moved, nest, ranked, results, sorted, store, whole,
};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result, Size, Value};

/// Insertion takes a step for each kept element, and sorting a few for each doubling of the input.
const MOST_INSERTED: usize = 24;

/// A value and its index.
type Entry<'f> = [Value<'f>; 2];

pub fn topk<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let mut kept = op.operand_group("outputs");
    let count = f.dimension(kept[0], dimension(op))?;
    let input = Input::of(f, op, count)?;
    match count {
        Size::Static(..=MOST_INSERTED) => insert(f, op, input, count, &mut kept)?,
        _ => sort(f, op, input, count, &mut kept)?,
    }
    Ok(results(kept))
}

/// The candidates. Without `indices`, the index of each is its position.
#[derive(Clone, Copy)]
struct Input<'f> {
    values: Value<'f>,
    indices: Option<Value<'f>>,
}

impl<'f> Input<'f> {
    fn of(f: &Builder<'f>, op: Op<'f>, count: Size<'f>) -> Result<Self> {
        let (inputs, axis) = (op.operand_group("inputs"), dimension(op));
        let (values, indices) = (inputs[0], inputs.get(1).copied());
        // Given indices decide among equal values, and need not be in order.
        let (Some((_, order)), None) = (comparison(op), indices) else {
            return Ok(Self { values, indices });
        };
        let count = match (count, f.dimension(values, axis)?) {
            (Size::Static(count), Size::Static(length)) => Size::Static(count.min(length)),
            (count, length) => {
                Size::Dynamic(f.apply(ScalarOp::MinUI, &[f.size(count)?, f.size(length)?])?)
            }
        };
        let order = Order {
            is_nan_first: false,
            ..order
        };
        let positions = ranked(f, values, axis, order, Some(count))?;
        Ok(Self {
            values: gathered(f, values, positions, axis)?,
            indices: Some(positions),
        })
    }

    fn entry(self, f: &Builder<'f>, op: Op<'f>, position: &[Value<'f>]) -> Result<Entry<'f>> {
        let of = op.operand_group("outputs")[1].type_ref().element_type();
        let mut index = match self.indices {
            Some(indices) => f.load(indices, position)?,
            None => position[dimension(op)],
        };
        if index.type_ref() != of {
            index = f.emit(arith::index_cast(index).result(of))?;
        }
        Ok([f.load(self.values, position)?, index])
    }
}

fn displaces<'f>(f: &Builder<'f>, op: Op<'f>, new: Entry<'f>, old: Entry<'f>) -> Result<Value<'f>> {
    let wins = evaluate(f, op, &[new[0], old[0]])?;
    let loses = evaluate(f, op, &[old[0], new[0]])?;
    let is_tied = f.emit(arith::cmpi(wins, loses, CmpIPredicate::Eq))?;
    let mut is_earlier = f.emit(arith::cmpi(new[1], old[1], CmpIPredicate::Slt))?;
    if compared_floats(op).is_some() {
        // A NaN displaces no number, so it comes after all of them.
        let (new, old) = (is_nan(f, new[0])?, is_nan(f, old[0])?);
        let differ = f.emit(arith::xori(new, old))?;
        is_earlier = f.apply(ScalarOp::Select, &[differ, old, is_earlier])?;
    }
    f.apply(ScalarOp::Select, &[is_tied, is_earlier, wins])
}

/// Each element walks down the kept ones, and trades places with each that it beats.
fn insert<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    input: Input<'f>,
    count: Size<'f>,
    kept: &mut [Value<'f>],
) -> Result<()> {
    let ranges = whole(f, input.values)?;
    nest(f, &ranges, kept, &mut |f, position, kept| {
        let mut walk = [kept, &input.entry(f, op, position)?[..]].concat();
        nest(f, &[(0, count)], &mut walk, &mut |f, slot, walk| {
            let place = moved(position, dimension(op), slot[0]);
            let (arrays, new) = walk.split_at_mut(2);
            let old = [f.load(arrays[0], &place)?, f.load(arrays[1], &place)?];
            let trades = displaces(f, op, [new[0], new[1]], old)?;
            for ((array, new), old) in arrays.iter_mut().zip(new).zip(old) {
                let select = |yes, no| f.apply(ScalarOp::Select, &[trades, yes, no]);
                store(f, select(*new, old)?, array, &place)?;
                *new = select(old, *new)?;
            }
            Ok(())
        })?;
        kept.copy_from_slice(&walk[..2]);
        Ok(())
    })
}

/// Sorts the kept elements together with the input, and keeps the first.
fn sort<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    input: Input<'f>,
    count: Size<'f>,
    kept: &mut [Value<'f>],
) -> Result<()> {
    let axis = dimension(op);
    let (mut sizes, start, front) = (
        f.dimensions(input.values)?,
        f.size(count)?,
        whole(f, kept[0])?,
    );
    let sum = "affine_map<(d0)[s0] -> (d0 + s0)>";
    let behind = |f: &Builder<'f>, index| f.emit(affine::apply([index, start], sum));
    sizes[axis] = match (sizes[axis], count) {
        (Size::Static(length), Size::Static(count)) => Size::Static(length + count),
        (length, _) => Size::Dynamic(behind(f, f.size(length)?)?),
    };
    let mut all = vec![
        f.allocate_like(kept[0], &sizes)?,
        f.allocate_like(kept[1], &sizes)?,
    ];
    nest(f, &front, &mut all, &mut |f, position, all| {
        copy(f, kept, position, all, position)
    })?;
    nest(
        f,
        &whole(f, input.values)?,
        &mut all,
        &mut |f, position, all| {
            let place = moved(position, axis, behind(f, position[axis])?);
            for (value, array) in input.entry(f, op, position)?.into_iter().zip(all) {
                store(f, value, array, &place)?;
            }
            Ok(())
        },
    )?;
    let all = sorted(f, all, axis, &|f, pairs| {
        let [left, right] = [0, 1].map(|side| [pairs[0][side], pairs[1][side]]);
        displaces(f, op, right, left)
    })?;
    nest(f, &front, kept, &mut |f, position, kept| {
        copy(f, &all, position, kept, position)
    })
}
