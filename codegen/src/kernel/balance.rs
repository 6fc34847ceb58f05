//! Keeps the multipliers busy in a reduction that mostly adds: recent x86 CPUs have adders apart from those.
//!
//! `a * 1 + b` rounds as `a + b` does, so results do not change.

use super::nest::Nest;
use crate::Target;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::intrinsic;
use opsmith_transforms::stock::structured::combiner;

/// The additions of `nest` that should run as multiply-adds.
pub fn moved_additions<'f>(nest: &Nest<'f>, target: &Target) -> Vec<Op<'f>> {
    let count = |names: &[&str]| {
        nest.ops
            .iter()
            .filter(|op| names.contains(&op.name()))
            .count()
    };
    let fuses = target.has("fma");
    let is_plain = nest
        .ops
        .iter()
        .all(|op| op.scalar() == Some(ScalarOp::AbsF) || !op.name().starts_with("math."));
    if !fuses || !is_plain || !(0..nest.starts.len()).any(|output| nest.accumulates(output)) {
        return Vec::new();
    }
    let is_addition = |op: &Op| {
        matches!(op.scalar(), Some(ScalarOp::AddF | ScalarOp::SubF))
            && op
                .results()
                .all(|sum| matches!(sum.type_ref().element(), Some(Element::F32 | Element::F64)))
            && op.operands().iter().all(|side| {
                side.definition()
                    .is_none_or(|op| op.scalar() != Some(ScalarOp::MulF))
            })
    };
    let mut additions: Vec<_> = nest.ops.iter().copied().filter(is_addition).collect();
    // A multiply-add overwrites an operand, which only an accumulator can spare.
    additions.sort_by_key(|&op| {
        (0..nest.starts.len())
            .all(|output| combiner(&nest.generic, output).is_none_or(|(sum, _)| sum != op))
    });
    let on_adders = additions.len() + 2 * count(&["arith.minimumf", "arith.maximumf"]);
    additions.truncate(on_adders.saturating_sub(count(&["arith.mulf"])) / 2);
    additions
}

/// The sum or difference that `op` gives of `sides`, as a multiply-add.
pub fn multiply_add<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    sides: &[Value<'f>],
) -> Result<Value<'f>> {
    let (of, sign) = (
        sides[0].type_ref(),
        if op.scalar() == Some(ScalarOp::SubF) {
            -1.0
        } else {
            1.0
        },
    );
    // LLVM would turn a product with a known one back into an addition.
    let factor = intrinsic(
        builder,
        "llvm.arithmetic.fence",
        &[builder.constant(Constant::Float(sign), of)?],
        of,
    )?;
    let [term, addend] = if sign > 0.0 && op.operands()[0].definition().is_some() {
        [0, 1]
    } else {
        [1, 0]
    }
    .map(|side| sides[side]);
    builder.apply(ScalarOp::Fma, &[term, factor, addend])
}
