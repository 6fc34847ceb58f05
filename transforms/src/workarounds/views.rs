//! The views of memrefs that MLIR gets wrong.
//!
//! It crashes on some expansions to dynamic sizes, picks the wrong stride for a group of a view that has
//! a unit dimension, and loses track of the dimensions that a slice drops if it may keep one of size one.

use crate::stock::layouts::metadata;
use crate::stock::ops::{all_ops, ops_named};
use crate::stock::shapes::{expanded_sizes, reassociation};
use crate::stock::slices::{Amount, Slice, build_with_lists};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result, Value};

/// This must come before any pass that folds sees such a slice with a `memref.dim`.
pub fn lower_slices(module: &Builder) -> Result<()> {
    for op in ops_named(module, "memref.subview")? {
        let shape = op.result()?.shape();
        let may_keep_unit = shape.contains(&None) || shape.contains(&Some(1));
        let is_at_risk = |slice: &Slice| may_keep_unit && shape.len() < slice.sizes.len();
        if let Some(slice) = Slice::read(op).filter(is_at_risk) {
            drop_dimensions(&module.at(op), op, &slice)?;
        }
    }
    Ok(())
}

/// Makes a `memref.reinterpret_cast` of each dynamic expansion, and of each collapse of a strided view.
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
    let sizes = sizes.into_iter().map(|size| builder.size(size));
    let sizes: Vec<_> = sizes.collect::<Result<_>>()?;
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
    let shape = of.shape().into_iter();
    let shape = Vec::from_iter(shape.map(|size| size.map(|size| size as i64)));
    let amounts = |stated: Vec<Option<i64>>, values: Vec<Value<'f>>| -> Vec<_> {
        let amount =
            |(stated, value): (Option<_>, _)| stated.map_or(Amount::Dynamic(value), Amount::Static);
        stated.into_iter().zip(values).map(amount).collect()
    };
    let offset = amounts(vec![layout.offset], vec![offset]);
    let lists = [
        &offset,
        &amounts(shape, sizes),
        &amounts(layout.steps, steps),
    ];
    let source = &op.operands()[..1];
    let view = build_with_lists(builder, "memref.reinterpret_cast", source, lists, of)?;
    builder.replace(op, &[view])
}
