//! Keeps the multipliers busy in a reduction that mostly adds: recent x86 CPUs have adders apart from those.
//!
//! `a * 1 + b` rounds as `a + b` does, so results do not change.

use super::cost::Nest;
use super::member::Member;
use crate::target::Target;
use opsmith_builder::model::ScalarOp::{self, AbsF, AddF, Fma, MaximumF, MinimumF, MulF, SubF};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::intrinsic;

/// The additions of `member` that should run as multiply-adds, if its loops are `nest`.
pub fn moved_additions<'f>(member: &Member<'f>, nest: &Nest, target: &Target) -> Vec<Op<'f>> {
    let scalars = || member.ops.iter().filter_map(|op| op.scalar());
    let count = |wanted: ScalarOp| scalars().filter(|&op| op == wanted).count();
    let is_plain = scalars().all(|op| op == AbsF || !op.is_math());
    if !target.has("fma") || !is_plain || nest.accumulated().next().is_none() {
        return Vec::new();
    }
    let is_wide =
        |sum: Value| matches!(sum.type_ref().element(), Some(Element::F32 | Element::F64));
    let is_product = |side: Value| side.definition().and_then(Op::scalar) == Some(MulF);
    let mut additions = member.ops.clone();
    additions.retain(|op| {
        matches!(op.scalar(), Some(AddF | SubF))
            && op.results().all(is_wide)
            && !op.operands().into_iter().any(is_product)
    });
    // A multiply-add overwrites an operand, which only an accumulator can spare.
    let combiners = Vec::from_iter(nest.outputs().filter_map(|output| member.combiner(output)));
    additions.sort_by_key(|&op| combiners.iter().all(|&(sum, _)| sum != op));
    let on_adders = additions.len() + 2 * (count(MinimumF) + count(MaximumF));
    additions.truncate(on_adders.saturating_sub(count(MulF)) / 2);
    additions
}

/// The sum or difference that `op` gives of `sides`, as a multiply-add.
pub fn multiply_add<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    sides: &[Value<'f>],
) -> Result<Value<'f>> {
    let (of, subtracts) = (sides[0].type_ref(), op.scalar() == Some(SubF));
    let sign = builder.constant(Constant::Float(if subtracts { -1.0 } else { 1.0 }), of)?;
    // LLVM would turn a product with a known one back into an addition.
    let factor = intrinsic(builder, "llvm.arithmetic.fence", &[sign], of)?;
    if subtracts || op.operands()[0].definition().is_none() {
        return builder.apply(Fma, &[sides[1], factor, sides[0]]);
    }
    builder.apply(Fma, &[sides[0], factor, sides[1]])
}
