//! A scan is as slow as the ops between one accumulator and the next, since each waits for the last.

use opsmith_builder::model::ScalarOp::{AddI, MaxSI, MaxUI, MaximumF, MinSI, MinUI, MinimumF};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::Generic;

/// Turns `min(min(accumulator, a), b)` into `min(accumulator, min(a, b))`, for the ops where that is exact.
pub fn shorten<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let is_scan = generic.reduces.contains(&true) && generic.outputs.len() > 1;
    for accumulator in generic.accumulators().into_iter().filter(|_| is_scan) {
        while let Some((inner, outer)) = two_alike(accumulator) {
            let (here, middle) = (builder.at(outer), inner.result()?);
            let other = |op: Op<'f>, known| op.operands()[usize::from(op.operands()[0] == known)];
            let Some(scalar) = outer.scalar() else { break };
            let rest = here.apply(scalar, &[other(inner, accumulator), other(outer, middle)])?;
            builder.replace(outer, &[here.apply(scalar, &[accumulator, rest])?])?;
            builder.erase(inner)?;
        }
    }
    Ok(())
}

/// The only user of `value` and the only user of that, if they are the same associative op.
fn two_alike(value: Value<'_>) -> Option<(Op<'_>, Op<'_>)> {
    let inner = only_user(value)?;
    let outer = only_user(inner.result().ok()?)?;
    let is_exact = matches!(
        inner.scalar()?,
        MinimumF | MaximumF | MinSI | MaxSI | MinUI | MaxUI | AddI
    );
    (is_exact && outer.scalar() == inner.scalar()).then_some((inner, outer))
}

fn only_user(value: Value<'_>) -> Option<Op<'_>> {
    value.has_one_use().then(|| value.uses()[0].0)
}
