//! How much a configuration computes and touches, read from its form in linalg.

use super::{Focus, Inventory};
use crate::stock::ops::captures;
use opsmith_builder::dialect::lower_op;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Generic, Op, Value};
use rustc_hash::FxHashSet;

/// What one instance of a configuration takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cost {
    /// The scalar arithmetic of its formula, if it has one and its sizes are static. Conversions
    /// and the arithmetic of subscripts are left out, so a matrix product has `2 * M * N * K`.
    pub operations: Option<u64>,
    /// The size of its operands and results, if that is static. A tensor that is only overwritten
    /// counts once.
    pub bytes: Option<u64>,
}

pub fn of(inventory: &Inventory) -> Vec<Cost> {
    inventory.module.clone().edit(|builder| {
        let body = builder.block().into_iter();
        let mut functions = body.flat_map(|body| body.ops());
        let configurations = inventory.configurations.iter();
        let costs = configurations.map(|each| match each.problem {
            None => cost(builder, functions.next()?, inventory.counts.focus),
            Some(_) => None,
        });
        costs.map(Option::unwrap_or_default).collect()
    })
}

fn cost<'f>(builder: &Builder<'f>, function: Op<'f>, focus: Focus) -> Option<Cost> {
    let body = function.body(0)?;
    let bytes = bytes(body.last()?.previous()?);
    let is_lowered = lower_op(builder, function).is_ok();
    let computing = body.ops().filter(|&op| !focus.is_constant(op));
    let operations = sum(computing.map(operations)).filter(|_| is_lowered);
    Some(Cost { operations, bytes })
}

fn sum(mut terms: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    terms.try_fold(0u64, |sum, term| sum.checked_add(term?))
}

fn times(start: usize, factors: impl IntoIterator<Item = Option<usize>>) -> Option<u64> {
    let mut factors = factors.into_iter();
    factors.try_fold(start as u64, |product, factor| {
        product.checked_mul(factor? as u64)
    })
}

fn bytes(op: Op) -> Option<u64> {
    let arguments = Generic::read(op).map(|generic| generic.accumulators());
    let arguments = arguments.unwrap_or_default().into_iter();
    let unread: Vec<_> = (arguments.filter(|argument| argument.is_unused()))
        .map(Value::position)
        .collect();
    let is_touched = |(position, operand): &(usize, Value)| {
        !(unread.contains(position) && operand.type_ref().is_tensor())
    };
    let operands = op.operands().into_iter().enumerate().filter(is_touched);
    let values = operands.map(|(_, operand)| operand).chain(op.results());
    let captures = captures(op).into_iter();
    let arrays = captures.filter(|value| !value.shape().is_empty());
    sum(values.chain(arrays).map(|value| size(value.type_ref())))
}

fn size(of: TypeRef) -> Option<u64> {
    if of.is_unranked() {
        return None;
    }
    let is_small_float = || of.element_type().to_string().starts_with("f8E");
    let element = of.element().or(of.number());
    let element = element.or_else(|| is_small_float().then_some(Element::I8));
    times(element?.bytes(), of.shape())
}

fn operations(op: Op) -> Option<u64> {
    match (Generic::read(op), kind(op)) {
        (Some(generic), _) => {
            let extents = (0..generic.reduces.len()).map(|index| generic.static_extent(index));
            times(arithmetic(&generic)?, extents)
        }
        (None, Kind::Arithmetic) => times(1, op.results().next()?.shape()),
        (None, Kind::Free) => Some(0),
        (None, Kind::Unknown) => None,
    }
}

/// How many ops of a body compute with elements.
fn arithmetic(generic: &Generic) -> Option<usize> {
    let (mut elements, mut count) = (FxHashSet::from_iter(generic.body.arguments()), 0);
    for op in generic.scalar_ops().flat_map(Op::walk) {
        let uses_element = op.operands().iter().any(|used| elements.contains(used));
        match kind(op) {
            Kind::Arithmetic => count += usize::from(uses_element),
            Kind::Unknown if !matches!(op.name(), "scf.if" | "linalg.index") => return None,
            _ => {}
        }
        if uses_element || matches!(op.name(), "tensor.extract" | "memref.load" | "scf.if") {
            let results = op.results();
            elements.extend(results.filter(|value| value.element() != Some(Element::Index)));
        }
    }
    Some(count)
}

enum Kind {
    Arithmetic,
    /// It only makes, moves or converts values.
    Free,
    Unknown,
}

fn kind(op: Op) -> Kind {
    use ScalarOp::*;
    if op.is_terminator() || Focus::default().is_constant(op) {
        return Kind::Free;
    }
    match op.scalar() {
        Some(ExtSI | ExtUI | ExtF | ScalingExtF | TruncI | TruncF | ScalingTruncF) => {
            return Kind::Free;
        }
        Some(SIToFP | UIToFP | FPToSI | FPToUI | IndexCast | IndexCastUI | Bitcast) => {
            return Kind::Free;
        }
        Some(_) => return Kind::Arithmetic,
        None => {}
    }
    match op.name().split_once('.').unwrap_or_default() {
        ("tensor", "generate") | ("memref", "atomic_rmw" | "generic_atomic_rmw") => Kind::Unknown,
        ("tensor" | "memref" | "bufferization" | "cf", _) | ("affine", "apply") => Kind::Free,
        _ => Kind::Unknown,
    }
}
