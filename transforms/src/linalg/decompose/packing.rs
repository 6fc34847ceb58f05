//! `linalg.pack` and `linalg.unpack` as gathers.

use super::Rewritten;
use crate::stock::structured::{Access, Generic};
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::model::{Constant, Element, ScalarOp};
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
        let axes = |name| -> Vec<usize> {
            let axes = op.attribute(name).and_then(|axes| axes.as_integers());
            axes.into_iter()
                .flatten()
                .map(|axis| axis as usize)
                .collect()
        };
        let (tiled, sizes, mut outer) = (
            axes("inner_dims_pos"),
            builder.dimensions(packed)?,
            axes("outer_dims_perm"),
        );
        let rank = sizes.len() - tiled.len();
        if outer.is_empty() {
            outer.extend(0..rank);
        }
        let inner = tiled
            .into_iter()
            .zip(&sizes[rank..])
            .map(|(axis, &size)| Ok((axis, builder.size(size)?)));
        Ok(Self {
            outer,
            inner: inner.collect::<Result<_>>()?,
        })
    }
}

/// Sets each element of `target` to what `element` makes of its position.
fn tabulate<'f>(
    builder: &Builder<'f>,
    target: Value<'f>,
    element: impl FnOnce(&Builder<'f>, Vec<Value<'f>>) -> Result<Value<'f>>,
) -> Rewritten<'f> {
    let rank = target.type_ref().shape().len();
    let Generic { op, .. } = Generic::build(
        builder,
        &vec![false; rank],
        &[],
        &[Access::whole(target)],
        |inside, _| {
            let position = (0..rank).map(|index| inside.loop_index(Variable::Index(index)));
            Ok(vec![element(inside, position.collect::<Result<_>>()?)?])
        },
    )?;
    Ok(Some(op.results().collect()))
}

pub fn pack<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let operands = op.operands();
    let (source, packing) = (operands[0], Packing::read(builder, op, operands[1])?);
    let segments = op
        .attribute("operandSegmentSizes")
        .and_then(|sizes| sizes.as_integers());
    let padding = segments
        .is_some_and(|sizes| sizes.get(2) == Some(&1))
        .then(|| operands[2]);
    let sizes = builder.dimensions(source)?;
    tabulate(builder, operands[1], |inside, packed| {
        let mut position = packed[..packing.outer.len()].to_vec();
        for (&axis, &index) in packing.outer.iter().zip(&packed) {
            position[axis] = index;
        }
        let mut fits = inside.constant(Constant::Integer(1), inside.element_type(Element::Bool))?;
        for (&(axis, tile), &index) in packing.inner.iter().zip(&packed[packing.outer.len()..]) {
            position[axis] = inside.apply(
                ScalarOp::AddI,
                &[
                    inside.apply(ScalarOp::MulI, &[position[axis], tile])?,
                    index,
                ],
            )?;
            fits = inside.apply(
                ScalarOp::AndI,
                &[
                    fits,
                    inside.compare_integers(Ult, position[axis], inside.size(sizes[axis])?)?,
                ],
            )?;
        }
        let Some(padding) = padding else {
            return inside.load(source, &position);
        };
        let branch = |inside: &Builder<'f>, fits| {
            Ok(vec![if fits {
                inside.load(source, &position)?
            } else {
                padding
            }])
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
        let position: Vec<_> = packing
            .outer
            .iter()
            .map(|&axis| plain[axis])
            .chain(within)
            .collect();
        inside.load(operands[0], &position)
    })
}
