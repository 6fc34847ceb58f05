//! Takes whole chains of reshapes and broadcasts into the splat that they start from.

use super::opaque::is_opaque;
use crate::constants::splat;
use crate::*;
use opsmith_builder::{Builder, Op, Value};
use opsmith_macros::rewrite;

/// How far back a constant is looked for. Outside functions, ops can form a cycle.
const LONGEST_CHAIN: usize = 64;

/// Folds reshapes and broadcasts into constants, along with TTIR's other folds.
#[rewrite]
pub fn ttir_fold_constant_reshape_broadcast(op: Op, f: &Builder) -> Value {
    match op {
        broadcast(x) | reshape(x)
            if let Some(number) = source_constant(x).and_then(splat)
                && (op.is::<broadcast>() || op.result()?.all_users(takes_splats)) =>
        {
            constant(f.number_attribute(number, op.result()?.type_ref())?)
        }
    }
}

fn takes_splats(op: Op) -> bool {
    let is_arithmetic =
        op.is::<add>() || op.is::<subtract>() || op.is::<multiply>() || op.is::<div>();
    is_arithmetic || op.is::<pow>() || op.is::<broadcast>()
}

/// The `constant` that `x` is, directly or through reshapes and broadcasts.
pub fn source_constant(x: Value<'_>) -> Option<Value<'_>> {
    let chain = std::iter::successors(x.definition(), |op| op.operand(0)?.definition());
    let mut chain = chain.take(LONGEST_CHAIN).take_while(|&op| !is_opaque(op));
    let source = chain.find(|op| !op.is::<reshape>() && !op.is::<broadcast>())?;
    source.results().next().filter(|_| source.is::<constant>())
}
