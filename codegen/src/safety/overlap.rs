//! Keeps an op whose memrefs overlap in the order of its loops.
//!
//! A kernel takes the points of an op in any order. Bufferization makes no overlap that this could
//! harm, so only the memrefs that a module came with need a test.

use super::aliases::{is_public_argument, root};
use crate::lower::views::metadata;
use crate::ops::all_ops;
use crate::slices::{Amount, Slice};
use crate::structured::Generic;
use crate::symbols::Symbols;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::plan::IntegerPredicate::Ule;
use opsmith_builder::{Builder, Op, Result, Value};

/// Marks a generic that must run as plain loops.
pub const IN_ORDER: &str = "opsmith.in_order";

/// Gives each generic that may overlap a twin in plain loops, which runs when it does.
pub fn order_overlaps(module: &Builder) -> Result<()> {
    for generic in all_ops(module)?.into_iter().filter_map(Generic::read) {
        let pairs = doubtful_pairs(&generic);
        if !pairs.is_empty() {
            branch(&module.at(generic.op), generic.op, &pairs)?;
        }
    }
    Ok(())
}

/// Each output, with each other memref that may share elements with it. The kernels can tell for
/// themselves where an op takes one value twice.
fn doubtful_pairs<'f>(generic: &Generic<'f>) -> Vec<[Value<'f>; 2]> {
    let is_outside = |value: &Value<'f>| {
        let holder = value.block().and_then(|block| block.parent());
        holder.is_none_or(|holder| holder.ancestors().all(|op| op != generic.op))
    };
    let mut memrefs = generic.op.used_values();
    memrefs.retain(|value| has_span(*value) && is_outside(value));
    let mut pairs = Vec::new();
    for output in generic
        .outputs
        .iter()
        .filter(|output| has_span(output.value))
    {
        let others = memrefs.iter().filter(|&&other| other != output.value);
        let doubtful = others.filter(|&&other| !are_apart(output.value, other));
        pairs.extend(doubtful.map(|&other| [output.value, other]));
    }
    pairs
}

/// Any other memref has no kernel.
fn has_span(value: Value) -> bool {
    let of = value.type_ref();
    of.strides().is_some() && of.to_type().is_some() && !of.is_annotated()
}

fn are_apart<'f>(written: Value<'f>, other: Value<'f>) -> bool {
    let made_by = |root: Value, name: &str| root.definition().is_some_and(|op| op.name() == name);
    let is_global = |root| made_by(root, "memref.get_global");
    // What an entry writes overlaps no other argument.
    let is_distinct = |root| {
        is_public_argument(root) || made_by(root, "memref.alloc") || made_by(root, "memref.alloca")
    };
    let (left, right) = (root(written), root(other));
    let is_known = |root| is_distinct(root) || is_global(root);
    let name = |root: Value<'f>| root.definition()?.attribute("name");
    let is_same = left == right || is_global(left) && name(left) == name(right);
    is_known(left) && is_known(right) && !is_same || are_disjoint_slices(written, other)
}

/// Whether they are slices of one memref, and one ends before the other starts in some dimension.
fn are_disjoint_slices<'f>(left: Value<'f>, right: Value<'f>) -> bool {
    let slice = |view: Value<'f>| Slice::read(view.definition()?);
    let Some((left, right)) = slice(left).zip(slice(right)) else {
        return false;
    };
    let mut symbols = Symbols::default();
    let mut precedes = |first: &Slice<'f>, second: &Slice<'f>, axis: usize| {
        let end = symbols.amount(first.offsets[axis]) + symbols.amount(first.sizes[axis]);
        [first.steps[axis], second.steps[axis]] == [Amount::Static(1); 2]
            && end.is_at_most(&symbols.amount(second.offsets[axis]))
    };
    left.whole == right.whole
        && (0..left.sizes.len())
            .any(|axis| precedes(&left, &right, axis) || precedes(&right, &left, axis))
}

fn branch<'f>(builder: &Builder<'f>, op: Op<'f>, pairs: &[[Value<'f>; 2]]) -> Result<()> {
    let mut all_apart = builder.truth(true)?;
    for &[left, right] in pairs {
        let ([left_start, left_end], [right_start, right_end]) =
            (span(builder, left)?, span(builder, right)?);
        let orders = [
            builder.compare_integers(Ule, left_end, right_start)?,
            builder.compare_integers(Ule, right_end, left_start)?,
        ];
        let apart = builder.apply("arith.ori", &orders)?;
        all_apart = builder.apply("arith.andi", &[all_apart, apart])?;
    }
    let types: Vec<_> = op.results().map(Value::type_ref).collect();
    let results = builder.if_else(all_apart, &types, |inside, are_apart| {
        let twin = inside.copy(op, &mut Mapping::default())?;
        if !are_apart {
            inside.set_attribute(twin, IN_ORDER, inside.parse_attribute("unit")?)?;
        }
        Ok(twin.results().collect())
    })?;
    builder.replace(op, &results)
}

/// The address of the lowest element, and that after the highest. If there is none, any will do.
fn span<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<[Value<'f>; 2]> {
    let metadata = metadata(builder, memref)?;
    let (sizes, steps) = metadata[2..].split_at(memref.shape().len());
    let mut ends = [
        metadata[1],
        builder.apply_with("arith.addi", metadata[1], 1)?,
    ];
    for (&size, &step) in sizes.iter().zip(steps) {
        let last = builder.apply_with("arith.subi", size, 1)?;
        let reach = builder.apply("arith.muli", &[last, step])?;
        for (end, side) in ends.iter_mut().zip(["arith.minsi", "arith.maxsi"]) {
            *end = builder.apply("arith.addi", &[*end, builder.apply_with(side, reach, 0)?])?;
        }
    }
    let base = crate::ops::base_address(builder, memref)?;
    let width = memref.element().map_or(0, |element| element.bytes());
    for end in &mut ends {
        let bytes = builder.apply_with("arith.muli", *end, width as i128)?;
        *end = builder.apply("arith.addi", &[base, bytes])?;
    }
    Ok(ends)
}
