//! Joins a gather to the `select` that takes its result.
//!
//! A read may be out of range where a `select` discards its value, but the guard sees that only within
//! one body.

use super::producers::{absorb, can_absorb};
use super::{fills_by_element, for_each_generic, is_elementwise, on_tensors};
use crate::stock::structured::{Access, Generic, is_arithmetic};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result};

/// How many elementwise ops may stand between a gather and its `select`.
const MOST_BETWEEN: usize = 8;

/// `check_sizes` is given both ops before each join, since the joined op no longer shows that they agree.
pub fn join_gathers_to_selects<'f>(
    module: &Builder<'f>,
    check_sizes: impl Fn(Op<'f>) -> Result<()>,
) -> Result<()> {
    for_each_generic(module, |mut gather| {
        while is_gather(&gather)
            && let Some((reader, read)) = reader_toward_select(&gather, MOST_BETWEEN)
        {
            check_sizes(gather.op)?;
            check_sizes(reader.op)?;
            let joined = absorb(module, &reader, &read, &gather, false)?;
            if !module.is_erased(gather.op) {
                // What is left asks only for its sizes.
                module.replace(gather.op, &[gather.outputs[0].value])?;
            }
            // That may have changed its output.
            gather = on_tensors(joined.op).unwrap_or(joined);
        }
        Ok(())
    })
}

fn is_gather(generic: &Generic) -> bool {
    let is_read = |op: Op| op.name() == "tensor.extract";
    let is_plain = |op| is_read(op) || is_arithmetic(op);
    fills_by_element(generic)
        && generic.scalar_ops().any(is_read)
        && generic.scalar_ops().all(is_plain)
}

/// The only op that reads the result of `producer`, if it chooses by some other value, or leads to an
/// op that does within `steps`.
fn reader_toward_select<'f>(
    producer: &Generic<'f>,
    steps: usize,
) -> Option<(Generic<'f>, Access<'f>)> {
    let mut uses = producer.op.result().ok()?.uses();
    uses.retain(|&(user, position)| !takes_only_sizes(user, position));
    let &(user, position) = uses.first()?;
    let reader = on_tensors(user)?;
    let read = reader.inputs.get(position)?.clone();
    let compares = |op: Op| matches!(op.scalar(), Some(ScalarOp::CmpF | ScalarOp::CmpI));
    // A comparison of its value may decide the `select`, which then discards nothing.
    let is_only_computed_on = |&(other, position): &(Op<'f>, usize)| {
        let element = reader.body.arguments().nth(position);
        other == user
            && reader.inputs.get(position) == Some(&read)
            && element.is_some_and(|element| element.all_users(|op| !compares(op)))
    };
    let is_cheap = read.is_projection() || !reader.reduces.contains(&true);
    if !(uses.iter().all(is_only_computed_on) && is_cheap && can_absorb(&reader, &read, producer)) {
        return None;
    }
    let is_select = |op: Op| op.scalar() == Some(ScalarOp::Select);
    let selects = reader.scalar_ops().any(is_select);
    let leads_on = || {
        steps > 0 && is_elementwise(&reader) && reader_toward_select(&reader, steps - 1).is_some()
    };
    (selects || leads_on()).then_some((reader, read))
}

fn takes_only_sizes(user: Op, position: usize) -> bool {
    let overwrites =
        |generic: Generic| position == generic.inputs.len() && fills_by_element(&generic);
    user.name() == "tensor.dim" || on_tensors(user).is_some_and(overwrites)
}
