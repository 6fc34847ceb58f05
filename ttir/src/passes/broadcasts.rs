//! Spells broadcasting out, and leaves it to the ops again.

use super::opaque::is_opaque;
use crate::build::{each, reading, remade, shaped, stretched};
use crate::shape::{all_are, common_shape, raised, result_shape, shape};
use crate::*;
use opsmith_builder::{Builder, Op, Value};
use opsmith_macros::rewrite;

/// The device broadcasts an operand by itself only along this many of the last dimensions.
const IMPLICIT_RANK: usize = 6;

/// Gives each operand of a binary or ternary TTIR op the shape of the result.
#[rewrite]
pub fn ttir_explicate_tms(op: Op, f: &Builder) -> Value {
    match op {
        binary(..) | r#where(..) if broadcasts(op) => {
            let to = result_shape(op);
            let operands = each(&op.operands(), |x| {
                shaped(f, x, &raised(&shape(x), to.len()))
            })?;
            reading(f, op, &each(&operands, |x| stretched(f, x, &to))?)
        }
    }
}

/// Moves broadcasts behind the elementwise TTIR ops that use them, and drops those that an op implies.
#[rewrite]
pub fn ttir_implicit_broadcast_fold(op: Op, f: &Builder) -> Value {
    match op {
        elementwise(..) | r#where(..)
            if !op.is::<clamp_scalar>() && op.operands().iter().any(|&x| unstretched(x) != x) =>
        {
            let operands = Vec::from_iter(op.operands().into_iter().map(unstretched));
            let small = common_shape(operands.iter().map(|&x| shape(x))).unwrap_or_default();
            let new = remade(f, op, &operands, &small)?.build()?;
            stretched(f, new.result()?, &result_shape(op))
        }
    }
}

/// Whether an operand of the elementwise `op` has another shape than its result.
pub fn broadcasts(op: Op) -> bool {
    let to = result_shape(op);
    op.operands().iter().any(|&x| shape(x) != to)
}

/// Whether an op could make a broadcast by `factors` implicitly.
pub fn is_foldable(factors: &[usize]) -> bool {
    all_are(&factors[..factors.len().saturating_sub(IMPLICIT_RANK)], 1)
}

/// The input of the foldable broadcast that gives `x`, or else `x`.
fn unstretched(x: Value) -> Value {
    match x.fields::<broadcast>() {
        Some(it)
            if is_foldable(&it.broadcast_dimensions) && !x.definition().is_some_and(is_opaque) =>
        {
            it.input
        }
        _ => x,
    }
}
