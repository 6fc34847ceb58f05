//! Keeps an op whose memrefs overlap in the order of its loops.
//!
//! A kernel takes the points of an op in any order. Bufferization makes no overlap that this could
//! harm, so only the memrefs that a module came with need a test.

use crate::aliasing::overlap::{doubtful_pairs, gaps, may_repeat};
use crate::stock::layouts::metadata;
use crate::stock::ops::{all_ops, base_address, ops_named};
use crate::stock::structured::Generic;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Sle, Ule};
use opsmith_builder::{Builder, Op, Result, Value};
use std::cell::Cell;

/// Marks a generic that must run as plain loops.
pub const IN_ORDER: &str = "opsmith.in_order";

/// Gives each chosen generic that may overlap a twin in plain loops, which runs when it does.
pub fn order_overlaps(module: &Builder, is_chosen: impl Fn(&Generic) -> bool) -> Result<()> {
    let (ops, calls) = (all_ops(module)?, ops_named(module, "func.call")?);
    for generic in ops.into_iter().filter_map(Generic::read).filter(is_chosen) {
        let mut pairs = doubtful_pairs(&generic, Some(&calls));
        // The kernels can tell for themselves where an op takes one value twice.
        pairs.retain(|&[written, other]| written != other && has_span(written) && has_span(other));
        let outputs = doubtful_outputs(&generic);
        if !pairs.is_empty() || !outputs.is_empty() {
            twin_unless_apart(&module.at(generic.op), generic.op, &pairs, &outputs)?;
        }
    }
    Ok(())
}

/// The outputs whose steps only the running code can tell from zero.
pub fn doubtful_outputs<'f>(generic: &Generic<'f>) -> Vec<Value<'f>> {
    let outputs = generic.outputs.iter().map(|output| output.value);
    let is_doubtful = |&output: &Value| has_span(output) && may_repeat(output);
    outputs.filter(is_doubtful).collect()
}

/// Any other memref has no kernel.
pub fn has_span(value: Value) -> bool {
    let of = value.type_ref();
    of.strides().is_some() && of.to_type().is_some() && !of.is_annotated()
}

/// Replaces `op` with a branch between two copies. Returns the one that runs if each of `pairs` is apart
/// and no step of `outputs` is zero.
pub fn twin_unless_apart<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    pairs: &[[Value<'f>; 2]],
    outputs: &[Value<'f>],
) -> Result<Op<'f>> {
    let mut all_apart = builder.truth(true)?;
    for &output in outputs {
        for &step in &metadata(builder, output)?[2 + output.shape().len()..] {
            let advances = builder.compare_integers(Ne, step, builder.index(0)?)?;
            all_apart = builder.apply(ScalarOp::AndI, &[all_apart, advances])?;
        }
    }
    for &[left, right] in pairs {
        let ([left_start, left_end], [right_start, right_end]) =
            (span(builder, left)?, span(builder, right)?);
        let orders = [
            builder.compare_integers(Ule, left_end, right_start)?,
            builder.compare_integers(Ule, right_end, left_start)?,
        ];
        let mut apart = builder.apply(ScalarOp::OrI, &orders)?;
        // The spans of two blocks of a matrix interleave.
        for [first, size, next] in gaps(left, right) {
            let (first, size) = (first.value(builder)?, size.value(builder)?);
            let end = builder.apply(ScalarOp::AddI, &[first, size])?;
            let precedes = builder.compare_integers(Sle, end, next.value(builder)?)?;
            apart = builder.apply(ScalarOp::OrI, &[apart, precedes])?;
        }
        all_apart = builder.apply(ScalarOp::AndI, &[all_apart, apart])?;
    }
    let types: Vec<_> = op.results().map(Value::type_ref).collect();
    let unordered = Cell::new(op);
    let results = builder.if_else(all_apart, &types, |inside, are_apart| {
        let twin = inside.copy(op, &mut Mapping::default())?;
        if are_apart {
            unordered.set(twin);
        } else {
            inside.set_attribute(twin, IN_ORDER, inside.unit_attribute())?;
        }
        Ok(twin.results().collect())
    })?;
    builder.replace(op, &results)?;
    Ok(unordered.get())
}

/// The address of the lowest element, and that after the highest. If there is none, any will do.
fn span<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<[Value<'f>; 2]> {
    let metadata = metadata(builder, memref)?;
    let (sizes, steps) = metadata[2..].split_at(memref.shape().len());
    let offset = metadata[1];
    let mut ends = [offset, builder.apply_with(ScalarOp::AddI, offset, 1)?];
    for (&size, &step) in sizes.iter().zip(steps) {
        let last = builder.apply_with(ScalarOp::SubI, size, 1)?;
        let reach = builder.apply(ScalarOp::MulI, &[last, step])?;
        for (end, side) in ends.iter_mut().zip([ScalarOp::MinSI, ScalarOp::MaxSI]) {
            *end = builder.apply(ScalarOp::AddI, &[*end, builder.apply_with(side, reach, 0)?])?;
        }
    }
    let base = base_address(builder, memref)?;
    let width = memref.element().map_or(0, |element| element.bytes());
    for end in &mut ends {
        let bytes = builder.apply_with(ScalarOp::MulI, *end, width as i128)?;
        *end = builder.apply(ScalarOp::AddI, &[base, bytes])?;
    }
    Ok(ends)
}
