//! Gives a tensor memory of its own wherever bufferization assumes that it has some.
//!
//! It writes in place the arguments of a block or of a loop, and the results of a call, without
//! asking what shares their memory, or whether it is a constant's. A claim is an op that pretends to
//! write a tensor just before it is passed. Bufferization answers with a copy if, and only if, the
//! memory is shared or read-only.

use super::WRITABLE;
use crate::stock::control::blocks::{Stretch, branch, pass_as_arguments};
use crate::stock::ops::{all_ops, callee, is_outside, tensor_copy};
use crate::stock::shapes::{buffer_type, read_only_buffer, read_only_tensor};
use crate::stock::structured::elementwise;
use opsmith_builder::ir::{Attribute, Block, TypeRef};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const CLAIM: &str = "opsmith.claim";

pub fn is_claim(op: Op) -> bool {
    op.attribute(CLAIM).is_some()
}

pub fn claim_passed_tensors(module: &Builder) -> Result<()> {
    let has_branches = |op: &Op| op.body(0).is_some_and(|body| body.next().is_some());
    let ops = all_ops(module)?;
    let called: FxHashSet<_> = ops.iter().copied().filter_map(callee).collect();
    let is_called = |function: Op| function.symbol().is_some_and(|name| called.contains(&name));
    for op in ops.into_iter().filter(has_branches) {
        if op.name() == "scf.execute_region" || is_called(op) {
            give_copies(&module.at(op), op)?;
        }
        claim_captures(module, op)?;
        separate_blocks(module, op)?;
    }
    for op in all_ops(module)? {
        let is_assumed_apart = op.parent().is_some_and(|parent| match op.name() {
            "scf.yield" | "scf.condition" => matches!(parent.name(), "scf.for" | "scf.while"),
            "func.return" => is_called(parent),
            _ => false,
        });
        if is_assumed_apart {
            claim_operands(&module.at(op), &[op], claim)?;
        }
    }
    Ok(())
}

pub fn is_tensor(value: Value) -> bool {
    value.type_ref().is_tensor()
}

/// Makes each tensor that a region takes from outside one of its first block.
fn claim_captures<'f>(module: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (Some(entry), mut claims) = (op.body(0), FxHashMap::default()) else {
        return Ok(());
    };
    let start = module.at_start(entry).located(op.location());
    for user in op.walk() {
        for (position, value) in user.operands().into_iter().enumerate() {
            if is_tensor(value) && is_outside(value, op) && !is_read_only(value) {
                let own = match claims.get(&value) {
                    Some(&own) => own,
                    None => claim(&start, value)?,
                };
                claims.insert(value, own);
                module.set_operand(user, position, own)?;
            }
        }
    }
    Ok(())
}

/// Bufferization sees no conflict between two blocks. So what it could write goes from one to the next
/// as a memref.
fn separate_blocks<'f>(module: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let stretches = Stretch::all(module, op, 0)?.unwrap_or_default();
    pass_as_arguments(module, &stretches, |value| {
        is_tensor(value) && !is_read_only(value)
    })?;
    for (position, stretch) in stretches.iter().enumerate() {
        let mut branches = stretch.exits();
        branches.retain(|exit| exit.name() == "cf.br");
        if let Some(end) = stretch.block.last() {
            claim_operands(&module.at(end), &branches, claimed_buffer)?;
        }
        if position > 0 {
            let start = module.at_start(stretch.block).located(op.location());
            for tensor in stretch.block.arguments().filter(|&each| is_tensor(each)) {
                take_buffer(&start, tensor)?;
            }
        }
    }
    if let Some(entry) = op.body(0) {
        let start = module.at_start(entry).located(op.location());
        for argument in entry.arguments() {
            if is_tensor(argument) && is_read_only(argument) {
                redefine(&start, argument)?;
            }
        }
    }
    Ok(())
}

/// Makes a read-only argument the result of an op. Otherwise no conflict over a view of it is seen in a
/// later block.
fn redefine<'f>(builder: &Builder<'f>, argument: Value<'f>) -> Result<()> {
    builder.interpose(argument, || read_only_twin(builder, argument))
}

/// A tensor in the memory of a read-only one, which bufferization takes for unrelated.
pub fn read_only_twin<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    let buffer = read_only_buffer(builder, tensor)?;
    read_only_tensor(builder, buffer, tensor.type_ref())
}

pub fn claimed_buffer<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    let claimed = claim(builder, tensor)?;
    let buffer = builder.op("bufferization.to_buffer").operands(&[claimed]);
    buffer.value(buffer_type(builder, tensor.type_ref())?)
}

fn take_buffer<'f>(builder: &Builder<'f>, argument: Value<'f>) -> Result<()> {
    let of = argument.type_ref();
    builder.set_type(argument, buffer_type(builder, of)?)?;
    builder.interpose(argument, || writable_tensor(builder, argument, of))
}

/// The tensor in `buffer`, which no other tensor may share.
pub fn writable_tensor<'f>(
    builder: &Builder<'f>,
    buffer: Value<'f>,
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    let unit = builder.unit_attribute();
    let tensor = builder.op("bufferization.to_tensor").operands(&[buffer]);
    let tensor = tensor.attribute("restrict", unit);
    tensor.attribute("writable", unit).value(of)
}

pub fn is_read_only(tensor: Value) -> bool {
    match tensor.definition() {
        Some(maker) => maker.scalar() == Some(ScalarOp::Constant),
        None => mark(tensor, WRITABLE).and_then(Attribute::as_integer) == Some(0),
    }
}

/// The attribute `name` of `value`, if that is the argument of a function.
pub fn mark<'f>(value: Value<'f>, name: &str) -> Option<Attribute<'f>> {
    let function = value.block().and_then(Block::parent)?;
    if value.definition().is_some() || function.body(0) != value.block() {
        return None;
    }
    function
        .attribute("arg_attrs")?
        .item(value.position())?
        .entry(name)
}

/// Only one of `exits` is taken, so they share their claims.
fn claim_operands<'f>(
    builder: &Builder<'f>,
    exits: &[Op<'f>],
    claim: fn(&Builder<'f>, Value<'f>) -> Result<Value<'f>>,
) -> Result<()> {
    let mut claims = FxHashMap::<_, Vec<_>>::default();
    for &exit in exits {
        let mut taken = FxHashMap::<_, usize>::default();
        let operands = exit.operands().into_iter().enumerate();
        for (position, tensor) in operands.filter(|&(_, value)| is_tensor(value)) {
            let claims = claims.entry(tensor).or_default();
            let taken = taken.entry(tensor).or_default();
            if claims.len() == *taken {
                claims.push(claim(builder, tensor)?);
            }
            builder.set_operand(exit, position, claims[*taken])?;
            *taken += 1;
        }
    }
    Ok(())
}

fn claim<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    let claim = elementwise(builder, &[], tensor, |_, old| Ok(old[0]))?;
    builder.set_attribute(claim, CLAIM, builder.unit_attribute())?;
    claim.result()
}

/// Has a region of several blocks give copies of its tensors, since what has passed through a block is
/// no longer known to be from outside. It is then left in one place, as bufferization needs.
fn give_copies<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let mut ends: Vec<_> = op.blocks().filter_map(Block::last).collect();
    ends.retain(|end| {
        end.successors().next().is_none() && end.operands().into_iter().any(is_tensor)
    });
    let Some(&model) = ends.first() else {
        return Ok(());
    };
    let types: Vec<_> = model.operands().into_iter().map(Value::type_ref).collect();
    let last = builder.add_block(op, 0, &types)?;
    let inside = builder.at_end(last);
    let mut copies = Vec::from_iter(last.arguments());
    for tensor in copies.iter_mut().filter(|value| is_tensor(**value)) {
        *tensor = tensor_copy(&inside, *tensor)?;
    }
    inside.op(model.name()).operands(&copies).build()?;
    for end in ends {
        branch(&builder.at(end), last, &end.operands())?;
        builder.erase(end)?;
    }
    Ok(())
}
