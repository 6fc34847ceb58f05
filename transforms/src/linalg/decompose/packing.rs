//! `linalg.pack` and `linalg.unpack` as gathers.

use super::Rewritten;
use crate::stock::ops::integer_list;
use crate::stock::structured::elementwise;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::{Builder, Op, Result, Value};

/// How the dimensions of a packed value stand for those of a plain one.
struct Packing<'f> {
    /// The plain dimension of each outer one.
    outer: Vec<usize>,
    /// The plain dimension of each inner one, and the size of its tiles.
    inner: Vec<(usize, Value<'f>)>,
}

impl<'f> Packing<'f> {
    fn read(builder: &Builder<'f>, op: Op<'f>, packed: Value<'f>) -> Result<Self> {
        let axes = |name| integer_list(op, name).into_iter().map(|axis| axis as usize);
        let (tiled, sizes) = (axes("inner_dims_pos"), builder.dimensions(packed)?);
        let mut outer: Vec<_> = axes("outer_dims_perm").collect();
        let rank = sizes.len() - tiled.len();
        if outer.is_empty() {
            outer.extend(0..rank);
        }
        let mut inner = Vec::new();
        for (axis, &size) in tiled.zip(&sizes[rank..]) {
            inner.push((axis, builder.size(size)?));
        }
        Ok(Self { outer, inner })
    }
}

/// Sets each element of `target` to what `element` makes of its position.
fn tabulate<'f>(
    builder: &Builder<'f>,
    target: Value<'f>,
    element: impl FnOnce(&Builder<'f>, Vec<Value<'f>>) -> Result<Value<'f>>,
) -> Rewritten<'f> {
    let op = elementwise(builder, &[], target, |inside, _| {
        let loops = (0..target.shape().len()).map(Variable::Index);
        let position = loops.map(|index| inside.loop_index(index));
        element(inside, position.collect::<Result<_>>()?)
    })?;
    Ok(Some(op.results().collect()))
}

pub fn pack<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let operands = op.operands();
    let (source, packing) = (operands[0], Packing::read(builder, op, operands[1])?);
    let has_padding = integer_list(op, "operandSegmentSizes").get(2) == Some(&1);
    let sizes = builder.dimensions(source)?;
    tabulate(builder, operands[1], |inside, packed| {
        let mut position = packed[..packing.outer.len()].to_vec();
        for (&axis, &index) in packing.outer.iter().zip(&packed) {
            position[axis] = index;
        }
        let mut fits = inside.truth(true)?;
        for (&(axis, tile), &index) in packing.inner.iter().zip(&packed[packing.outer.len()..]) {
            let first = inside.apply(ScalarOp::MulI, &[position[axis], tile])?;
            position[axis] = inside.apply(ScalarOp::AddI, &[first, index])?;
            let is_inside =
                inside.compare_integers(Ult, position[axis], inside.size(sizes[axis])?)?;
            fits = inside.apply(ScalarOp::AndI, &[fits, is_inside])?;
        }
        if !has_padding {
            return inside.load(source, &position);
        }
        let padding = operands[2];
        let branch = |inside: &Builder<'f>, fits| {
            if fits {
                Ok(vec![inside.load(source, &position)?])
            } else {
                Ok(vec![padding])
            }
        };
        Ok(inside.if_else(fits, &[padding.type_ref()], branch)?[0])
    })
}

pub fn unpack<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let operands = op.operands();
    let packing = Packing::read(builder, op, operands[0])?;
    tabulate(builder, operands[1], |inside, mut plain| {
        let mut within = Vec::new();
        for &(axis, tile) in &packing.inner {
            within.push(inside.apply(ScalarOp::RemUI, &[plain[axis], tile])?);
            plain[axis] = inside.apply(ScalarOp::DivUI, &[plain[axis], tile])?;
        }
        let tiles = packing.outer.iter().map(|&axis| plain[axis]);
        inside.load(operands[0], &Vec::from_iter(tiles.chain(within)))
    })
}
