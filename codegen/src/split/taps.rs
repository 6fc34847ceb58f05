//! A stencil comes as a fill, a short reduction, and an op that scales or rounds the sum. Once the
//! reduction is split, no kernel could keep them together. So they first become one elementwise op.

use super::is_parallel;
use crate::fuse::unrolled;
use crate::kernel::{erase_allocation, has_kernel, source_of};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::aliasing::overlap::may_share_elements;
use opsmith_transforms::fusion::producers::absorb;
use opsmith_transforms::stock::ops::ops_named;
use opsmith_transforms::stock::structured::{Access, Generic};
use std::iter::successors;

/// Each tap takes a pointer of its own.
const MOST_TAPS: usize = 27;

/// The ops of all the taps together, with their checks.
const LONGEST_BODY: usize = 1000;

/// How many ops may lie between two that are joined.
const FARTHEST: usize = 200;

/// The op that replaces `stencil`, if that has a reduction of few points.
pub fn join<'f>(module: &Builder<'f>, stencil: &Generic<'f>) -> Result<Option<Generic<'f>>> {
    let mut reduced = Vec::from_iter(0..stencil.reduces.len());
    reduced.retain(|&index| !is_parallel(stencil, index));
    let extent = |&index: &usize| stencil.static_extent(index).unwrap_or(usize::MAX);
    let taps = reduced.iter().map(extent).fold(1, usize::saturating_mul);
    let is_short = taps <= MOST_TAPS && taps * stencil.body.walk().count() <= LONGEST_BODY;
    let is_plain = stencil.outputs.len() == 1 && stencil.accesses().all(Access::is_projection);
    if reduced.is_empty() || !is_short || !is_plain {
        return Ok(None);
    }
    let (builder, calls) = (&module.at(stencil.op), ops_named(module, "func.call")?);
    let sum = unrolled(builder, stencil)?;
    let mut inputs = Vec::new();
    for input in &sum.inputs {
        inputs.push(load_if_fixed(builder, input)?);
    }
    let fill = fill_before(&sum, &calls);
    if let Some((fill, start)) = &fill {
        inputs[0] = start.clone();
        module.erase(*fill)?;
    }
    let body = |inside: &Builder<'f>, all: &[_]| sum.inline_body(inside, &[], all.iter().copied());
    let joined = Generic::build(builder, &sum.reduces, &inputs, &sum.outputs, body)?;
    module.erase(sum.op)?;
    module.erase(stencil.op)?;
    match only_reader(&joined, &calls) {
        Some((reader, read)) if has_kernel(&module.at(reader.op), &reader)? => {
            for op in between(joined.op, reader.op) {
                if op.name() == "memref.dealloc" {
                    module.after(reader.op).move_here(op)?;
                }
            }
            let whole = absorb(module, &reader, &read, &joined, false)?;
            module.erase(joined.op)?;
            erase_allocation(module, read.value)?;
            Ok(Some(whole))
        }
        _ => Ok(Some(joined)),
    }
}

/// The element itself, if `input` takes the same one at every point. A weight then stays in a register.
fn load_if_fixed<'f>(builder: &Builder<'f>, input: &Access<'f>) -> Result<Access<'f>> {
    let mut position = Vec::new();
    for (subscript, size) in input.subscripts.iter().zip(input.value.shape()) {
        match subscript.as_constant().zip(size) {
            Some((at, size)) if (0..size as i128).contains(&at) => {
                position.push(builder.index(at)?)
            }
            _ => return Ok(input.clone()),
        }
    }
    if position.is_empty() {
        return Ok(input.clone());
    }
    builder.load(input.value, &position).map(Access::whole)
}

/// The memrefs whose elements `op` uses.
fn memrefs(op: Op<'_>) -> Vec<Value<'_>> {
    let users = op.walk().into_iter().filter(|op| !op.is_effect_free());
    let operands = users.flat_map(Op::operands);
    operands.filter(|it| it.type_ref().is_memref()).collect()
}

fn may_touch<'f>(op: Op<'f>, memref: Value<'f>, calls: &[Op<'f>]) -> bool {
    let shows_all = op.is_effect_free()
        || matches!(
            op.name(),
            "cf.assert"
                | "memref.alloc"
                | "memref.dealloc"
                | "memref.load"
                | "memref.store"
                | "linalg.generic"
        );
    let is_shared = |own| may_share_elements([own, memref], calls);
    !shows_all || memrefs(op).into_iter().any(is_shared)
}

/// The op that sets all of the output of `sum` to one scalar just before, and that scalar.
fn fill_before<'f>(sum: &Generic<'f>, calls: &[Op<'f>]) -> Option<(Op<'f>, Access<'f>)> {
    let written = &sum.outputs[0];
    let mut earlier = successors(sum.op.previous(), |op| op.previous()).take(FARTHEST);
    let fill = earlier.find(|&op| may_touch(op, written.value, calls))?;
    let start = source_of(&Generic::read(fill)?, written)?;
    (!start.value.type_ref().is_memref()).then_some((fill, start))
}

fn between<'f>(first: Op<'f>, last: Op<'f>) -> Vec<Op<'f>> {
    let later = successors(first.next(), |op| op.next());
    later.take_while(|&op| op != last).collect()
}

/// The elementwise op that alone uses what `sum` writes, and how, if it can compute that itself.
fn only_reader<'f>(sum: &Generic<'f>, calls: &[Op<'f>]) -> Option<(Generic<'f>, Access<'f>)> {
    let memref = sum.outputs[0].value;
    let mut uses = memref.uses();
    uses.retain(|&(user, position)| {
        let is_written = user == sum.op && position == sum.inputs.len();
        !is_written && !matches!(user.name(), "memref.dim" | "memref.dealloc")
    });
    let &[(user, position)] = &uses[..] else {
        return None;
    };
    let asks_known_axis = |op: Op| {
        let is_axis = |axis| (0..memref.shape().len() as i128).contains(&axis);
        op.name() != "memref.dim" || op.operands()[1].as_integer().is_some_and(is_axis)
    };
    let reader = Generic::read(user)?;
    let read = reader.inputs.get(position)?.clone();
    let is_elementwise = |index| is_parallel(&reader, index) && read.has_loop(index);
    let is_fit = memref.definition()?.name() == "memref.alloc"
        && memref.all_users(asks_known_axis)
        && user.block() == sum.op.block()
        && sum.op.is_before(user)
        && user.attribute(IN_ORDER).is_none()
        && read.is_projection()
        && (0..reader.reduces.len()).all(is_elementwise);
    if !is_fit {
        return None;
    }
    let passed = between(sum.op, user);
    let stays = |source: Value<'f>| {
        let changes = |&op: &Op<'f>| op.name() != "memref.dealloc" && may_touch(op, source, calls);
        let overwrites = |output: &Access<'f>| may_share_elements([output.value, source], calls);
        !passed.iter().any(changes) && !reader.outputs.iter().any(overwrites)
    };
    (passed.len() <= FARTHEST && memrefs(sum.op).into_iter().all(stays)).then_some((reader, read))
}
