//! The views of memrefs that MLIR gets wrong.
//!
//! It crashes on some expansions to dynamic sizes, picks the wrong stride for a group of a view that has
//! a unit dimension (llvm-project issue 61158), and loses track of the dimensions that a slice drops if
//! it may keep one of size one (issue 183995).

use crate::stock::layouts::metadata;
use crate::stock::ops::all_ops;
use crate::stock::shapes::{expanded_sizes, reassociation};
use crate::stock::slices::{Amount, SLICE_LISTS, Slice};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result, Value};

/// This must come before any pass that folds sees such a slice with a `memref.dim`.
pub fn lower_slices(module: &Builder) -> Result<()> {
    for op in all_ops(module)?
        .into_iter()
        .filter(|op| op.name() == "memref.subview")
    {
        let view = op.result()?;
        let may_keep_unit = view
            .shape()
            .iter()
            .any(|size| size.is_none_or(|size| size == 1));
        let is_at_risk = |slice: &Slice| may_keep_unit && view.shape().len() < slice.sizes.len();
        if let Some(slice) = Slice::read(op).filter(is_at_risk) {
            drop_dimensions(&module.at(op), op, &slice)?;
        }
    }
    Ok(())
}

pub fn lower_reshapes(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let is_strided = |of: TypeRef| of.strides().is_some() && !of.is_row_major();
        match op.name() {
            "memref.expand_shape" if op.operand_count() > 1 => expand(&module.at(op), op)?,
            "memref.collapse_shape" if is_strided(op.operands()[0].type_ref()) => {
                collapse(&module.at(op), op)?
            }
            _ => {}
        }
    }
    Ok(())
}

fn drop_dimensions<'f>(builder: &Builder<'f>, op: Op<'f>, slice: &Slice<'f>) -> Result<()> {
    let source = metadata(builder, slice.whole)?;
    let strides = &source[2 + slice.sizes.len()..];
    let scaled = |amount: Amount<'f>, axis: usize| {
        builder.apply(ScalarOp::MulI, &[amount.value(builder)?, strides[axis]])
    };
    let mut offset = source[1];
    for (axis, &first) in slice.offsets.iter().enumerate() {
        offset = builder.apply(ScalarOp::AddI, &[offset, scaled(first, axis)?])?;
    }
    let (mut sizes, mut steps) = (Vec::new(), Vec::new());
    for axis in slice.kept_axes(op.result()?) {
        sizes.push(slice.sizes[axis].value(builder)?);
        steps.push(scaled(slice.steps[axis], axis)?);
    }
    reinterpret(builder, op, offset, sizes, steps)
}

fn expand<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let Some(sizes) = expanded_sizes(op) else {
        return Ok(());
    };
    let groups = reassociation(op);
    let sizes = sizes
        .into_iter()
        .map(|size| builder.size(size))
        .collect::<Result<Vec<_>>>()?;
    let (source, mut steps) = (metadata(builder, op.operands()[0])?, sizes.clone());
    for (group, &innermost) in groups.iter().zip(&source[2 + groups.len()..]) {
        let mut step = innermost;
        for &axis in group.iter().rev() {
            steps[axis] = step;
            step = builder.apply(ScalarOp::MulI, &[step, sizes[axis]])?;
        }
    }
    reinterpret(builder, op, source[1], sizes, steps)
}

fn collapse<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let shape = op.operands()[0].shape();
    let source = metadata(builder, op.operands()[0])?;
    let (old_sizes, old_steps) = source[2..].split_at(shape.len());
    let (mut sizes, mut steps) = (Vec::new(), Vec::new());
    for group in reassociation(op) {
        let times = |size, &axis: &usize| builder.apply(ScalarOp::MulI, &[size, old_sizes[axis]]);
        sizes.push(group[1..].iter().try_fold(old_sizes[group[0]], times)?);
        let innermost = group.iter().rfind(|&&axis| shape[axis] != Some(1));
        steps.push(old_steps[*innermost.unwrap_or(&group[0])]);
    }
    reinterpret(builder, op, source[1], sizes, steps)
}

/// Replaces `op` with a view of the buffer of its source.
fn reinterpret<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    offset: Value<'f>,
    sizes: Vec<Value<'f>>,
    steps: Vec<Value<'f>>,
) -> Result<()> {
    let of = op.result()?.type_ref();
    let Some(layout) = of.strides() else {
        return Ok(());
    };
    let shape = of
        .shape()
        .into_iter()
        .map(|size| size.map(|size| size as i64));
    let stated = [vec![layout.offset], shape.collect(), layout.steps];
    let mut cast = builder
        .op("memref.reinterpret_cast")
        .operands(&op.operands()[..1]);
    let mut segments = vec![1];
    for ((name, stated), values) in
        SLICE_LISTS
            .into_iter()
            .zip(stated)
            .zip([vec![offset], sizes, steps])
    {
        let amount = |(stated, value): (Option<i64>, _)| {
            stated.map_or(Amount::Dynamic(value), Amount::Static)
        };
        let (listed, operands) =
            Amount::split(&Vec::from_iter(stated.into_iter().zip(values).map(amount)));
        segments.push(operands.len());
        cast = cast
            .operands(&operands)
            .attribute(name, builder.i64_array_attribute(&listed));
    }
    builder.replace(op, &[cast.segments(&segments).value(of)?])
}
