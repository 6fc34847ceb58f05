//! Moves all the permutes and reshapes of a long run of elementwise ops at once.
//!
//! Those that alternate do not merge, so one rewrite for each op that each crosses would take
//! quadratic time. A run is a chain of ops in which each is the only user of the one before.

use super::broadcasts::broadcasts;
use super::opaque::is_opaque;
use super::tm::{FEW, Tm};
use super::weights::off_weight_paths;
use crate::build::{each, remade, shaped};
use crate::constants::splat;
use crate::shape::shape;
use crate::{elementwise, tm};
use opsmith_builder::rewrite::decline;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_macros::rewrite;

/// Puts the TMs of a long run before its other ops.
#[rewrite]
pub fn upwards(op: Op, f: &Builder) -> Value {
    match op {
        elementwise(..) | tm(..) if let Some(run) = long_run(op) => reordered(f, run, true),
    }
}

/// Puts the TMs of a long run behind its other ops.
#[rewrite]
pub fn downwards(op: Op, f: &Builder) -> Value {
    match op {
        elementwise(..) | tm(..) if let Some(run) = long_run(op) => {
            off_weight_paths(f, run[0].1)?;
            reordered(f, run, false)
        }
    }
}

/// Each op, with the operand that the one before gives.
type Run<'f> = Vec<(Op<'f>, Value<'f>)>;

/// `op`, if it can be part of a run. Its other operand may be a splat.
fn link(op: Op<'_>) -> Option<(Op<'_>, Value<'_>)> {
    let is_member = op.is::<elementwise>() && !broadcasts(op) || Tm::of(op).is_some();
    if !is_member || is_opaque(op) {
        return None;
    }
    let mut varying = op.operands().into_iter().filter(|&x| splat(x).is_none());
    let only = varying.next().filter(|_| varying.next().is_none())?;
    Some((op, only))
}

/// The run that ends with `last`, if it is long.
fn long_run(last: Op<'_>) -> Option<Run<'_>> {
    let next = last.result().ok()?.only_user().and_then(link);
    if next.is_some_and(|(next, _)| next.block() == last.block()) {
        return None;
    }
    let before = |(_, x): &(Op, _)| {
        let op = Value::definition(*x).filter(|_| x.has_one_use());
        link(op.filter(|op| op.block() == last.block())?)
    };
    let mut run: Run = std::iter::successors(link(last), before).collect();
    run.reverse();
    (run.iter().filter(|(op, _)| op.is::<tm>()).count() > FEW).then_some(run)
}

fn reordered<'f>(f: &Builder<'f>, mut run: Run<'f>, tms_first: bool) -> Result<Value<'f>> {
    let (input, is_late) = (run[0].1, |(op, _): &(Op, _)| op.is::<tm>() != tms_first);
    if run.is_sorted_by_key(is_late) {
        return decline();
    }
    run.sort_by_key(is_late);
    run.into_iter().try_fold(input, |x, (op, old)| {
        if let Some(tm) = Tm::of(op) {
            return tm.apply(f, x);
        }
        let operand = |y| {
            if y == old {
                Ok(x)
            } else {
                shaped(f, y, &shape(x))
            }
        };
        let operands = each(&op.operands(), operand)?;
        remade(f, op, &operands, &shape(x))?.build()?.result()
    })
}
