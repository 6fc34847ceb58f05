//! Finds the reductions that read what they write. Those must keep their totals where they are.

use crate::structured::Generic;
use opsmith_builder::{Op, Value};

/// Whether `generic` may also reach the memory of an output through another value of its function.
pub fn is_shared(generic: &Generic, output: usize) -> bool {
    let (own, position) = (generic.outputs[output].value, generic.inputs.len() + output);
    let mut others = generic.op.operands().to_vec();
    others.remove(position);
    others.extend(generic.body.ops().flat_map(Op::walk).flat_map(Op::operands));
    own.type_ref().is_memref()
        && (others.into_iter()).any(|other| root(other) == root(own) && !are_apart(own, other))
}

/// The memref that `view` is a view of.
fn root(view: Value<'_>) -> Value<'_> {
    let source = view.definition().and_then(|op| op.operand(0));
    match source {
        Some(source) if source.type_ref().is_memref() && view.type_ref().is_memref() => {
            root(source)
        }
        _ => view,
    }
}

/// Whether both are static subviews of one memref, and do not meet along some dimension.
fn are_apart<'f>(left: Value<'f>, right: Value<'f>) -> bool {
    let bounds = |view: Value<'f>| {
        let op = (view.definition()).filter(|op| op.name() == "memref.subview")?;
        let [offsets, sizes, strides] = ["static_offsets", "static_sizes", "static_strides"]
            .map(|name| op.attribute(name)?.as_integers());
        let bounds = offsets?.into_iter().zip(sizes?).zip(strides?);
        let bounds = bounds.map(|((offset, size), stride)| {
            // What is dynamic is marked as negative.
            let is_known = offset >= 0 && size >= 0 && stride > 0;
            let last = i128::from(offset) + (i128::from(size) - 1) * i128::from(stride);
            is_known.then_some((i128::from(offset), last))
        });
        Some((op.operand(0)?, Vec::from_iter(bounds)))
    };
    let Some(((source, left), (other, right))) = bounds(left).zip(bounds(right)) else {
        return false;
    };
    let mut known = (left.into_iter().zip(right)).filter_map(|(left, right)| left.zip(right));
    source == other && known.any(|(left, right)| left.1 < right.0 || right.1 < left.0)
}
