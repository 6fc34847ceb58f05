//! A stencil comes as a fill, a short reduction, and an op that scales or rounds the sum. Once the
//! reduction is split, no kernel could keep them together. So they first become one elementwise op.

use super::{count_taps, is_parallel};
use crate::fuse::unrolled;
use crate::kernel::{erase_allocation, has_kernel, source_of};
use opsmith_builder::model::ScalarOp::{MaximumF, MinimumF};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::aliasing::overlap::may_share_elements;
use opsmith_transforms::fusion::producers::absorb;
use opsmith_transforms::stock::structured::{Access, Generic, input_count};
use std::iter::successors;

/// Each tap takes a pointer of its own.
const MOST_TAPS: usize = 27;

/// The ops of all the taps together, with their checks.
const LONGEST_BODY: usize = 1000;

/// How many ops may lie between two that are joined.
const FARTHEST: usize = 200;

/// The ops of a reader that has taken in several sums.
const LONGEST_JOINED_BODY: usize = 2000;

/// Whether it has a reduction of few points.
pub fn has_few_taps(generic: &Generic) -> bool {
    let taps = count_taps(generic);
    (0..generic.reduces.len()).any(|index| !is_parallel(generic, index))
        && taps <= MOST_TAPS
        && taps * generic.body.walk().count() <= LONGEST_BODY
}

/// Replaces a `stencil` that [`has_few_taps`]. Returns whether it could.
pub fn join<'f>(module: &Builder<'f>, stencil: &Generic<'f>, calls: &[Op<'f>]) -> Result<bool> {
    if stencil.outputs.len() != 1 || !stencil.accesses().all(Access::is_projection) {
        return Ok(false);
    }
    let builder = &module.at(stencil.op);
    let sum = unrolled(builder, stencil)?;
    let mut inputs = Vec::new();
    for input in &sum.inputs {
        inputs.push(load_if_fixed(builder, input, sum.op)?);
    }
    let fill = fill_before(&sum, calls);
    if let Some((fill, start)) = &fill {
        inputs[0] = start.clone();
        module.erase(*fill)?;
    }
    let body = |inside: &Builder<'f>, all: &[_]| sum.inline_body(inside, &[], all.iter().copied());
    let mut joined = Generic::build(builder, &sum.reduces, &inputs, &sum.outputs, body)?;
    drop_idle_start(module, &joined)?;
    module.erase(sum.op)?;
    module.erase(stencil.op)?;
    while let Some((reader, read)) = only_reader(&joined, calls)
        && reader.body.walk().count() + joined.body.walk().count() <= LONGEST_JOINED_BODY
        && has_kernel(&module.at(reader.op), &reader)?
    {
        for op in between(joined.op, reader.op) {
            if op.name() == "memref.dealloc" {
                module.after(reader.op).move_here(op)?;
            }
        }
        let whole = absorb(module, &reader, &read, &joined, false)?;
        module.erase(joined.op)?;
        erase_allocation(module, read.value)?;
        joined = whole;
    }
    Ok(true)
}

/// A minimum starts from infinity, which changes nothing, yet would cost as much as a tap.
fn drop_idle_start<'f>(module: &Builder<'f>, joined: &Generic<'f>) -> Result<()> {
    let (start, Some(argument)) = (joined.inputs[0].value, joined.body.arguments().next()) else {
        return Ok(());
    };
    for (user, position) in argument.uses() {
        if let Some(extreme @ (MinimumF | MaximumF)) = user.scalar()
            && let Some(identity) = start
                .type_ref()
                .element()
                .and_then(|it| extreme.identity(it))
            && start.as_constant() == Some(identity)
        {
            module.replace(user, &[user.operands()[1 - position]])?;
        }
    }
    Ok(())
}

/// What a table holds at `position` when `reader` runs, if one store sets that element for good.
fn stored<'f>(table: Value<'f>, position: &[i128], reader: Op<'f>) -> Option<Value<'f>> {
    let (mut stores, mut fills) = (Vec::new(), Vec::new());
    for (user, place) in table.uses() {
        match user.name() {
            "memref.store" => {
                let at = user.operands().into_iter().skip(2).map(Value::as_integer);
                stores.extend((Option::<Vec<_>>::from_iter(at)? == position).then_some(user));
            }
            "linalg.generic" => fills.extend((place >= input_count(user)?).then_some(user)),
            "memref.load" | "memref.dealloc" => {}
            _ => return None,
        }
    }
    let [store] = stores[..] else { return None };
    let precedes =
        |first: Op<'f>, next: Op<'f>| first.block() == next.block() && first.is_before(next);
    let is_final = table.definition()?.name() == "memref.alloc"
        && precedes(store, reader)
        && fills.into_iter().all(|fill| precedes(fill, store));
    is_final.then(|| store.operands()[0])
}

/// The element itself, if `input` takes the same one at every point. A weight then stays in a register.
fn load_if_fixed<'f>(
    builder: &Builder<'f>,
    input: &Access<'f>,
    reader: Op<'f>,
) -> Result<Access<'f>> {
    let mut position = Vec::new();
    for (subscript, size) in input.subscripts.iter().zip(input.value.shape()) {
        match subscript.as_constant().zip(size) {
            Some((at, size)) if (0..size as i128).contains(&at) => position.push(at),
            _ => return Ok(input.clone()),
        }
    }
    if position.is_empty() {
        return Ok(input.clone());
    }
    if let Some(weight) = stored(input.value, &position, reader) {
        return Ok(Access::whole(weight));
    }
    let position = Result::<Vec<_>>::from_iter(position.into_iter().map(|at| builder.index(at)))?;
    builder.load(input.value, &position).map(Access::whole)
}

/// The memrefs whose elements `op` uses.
pub fn memrefs(op: Op<'_>) -> Vec<Value<'_>> {
    let users = op.walk().into_iter().filter(|op| !op.is_effect_free());
    let operands = users.flat_map(Op::operands);
    operands.filter(|it| it.type_ref().is_memref()).collect()
}

pub fn may_touch<'f>(op: Op<'f>, memref: Value<'f>, calls: &[Op<'f>]) -> bool {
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

pub fn may_write<'f>(op: Op<'f>, memref: Value<'f>, calls: &[Op<'f>]) -> bool {
    let only_loads = |op: Op<'f>| op.name() == "memref.load" || !may_touch(op, memref, calls);
    let Some(generic) = Generic::read(op) else {
        return !only_loads(op);
    };
    let is_shared = |output: &Access<'f>| may_share_elements([output.value, memref], calls);
    let is_harmless = |op: Op<'f>| op.name() == "scf.if" || op.is_terminator() || only_loads(op);
    generic.outputs.iter().any(is_shared) || !generic.body.walk().all(is_harmless)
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

/// Whether it gives each element of its one output from the inputs alone.
fn is_elementwise_op(generic: &Generic) -> bool {
    generic.outputs.len() == 1 && generic.covers(0) && generic.accumulators()[0].is_unused()
}

/// The elementwise op that alone uses what `sum` writes, and how, if it can compute that itself.
fn only_reader<'f>(sum: &Generic<'f>, calls: &[Op<'f>]) -> Option<(Generic<'f>, Access<'f>)> {
    let memref = sum.outputs[0].value;
    if !is_elementwise_op(sum) {
        return None;
    }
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
        let changes = |&op: &Op<'f>| op.name() != "memref.dealloc" && may_write(op, source, calls);
        let overwrites = |output: &Access<'f>| may_share_elements([output.value, source], calls);
        !passed.iter().any(changes) && !reader.outputs.iter().any(overwrites)
    };
    (passed.len() <= FARTHEST && memrefs(sum.op).into_iter().all(stays)).then_some((reader, read))
}
