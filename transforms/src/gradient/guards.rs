//! In `if x > 0.0 { sum(..) }` the sum is an op of its own, which also runs where its branch is not taken. Its terms may be
//! NaN there, and must give no gradient. A test of each term would slow every product, so only such sums get one.

use super::values::number;
use crate::stock::structured::Generic;
use opsmith_builder::model::ScalarOp::{AbsF, CmpF, OrI, Select};
use opsmith_builder::model::plan::FloatPredicate::{Olt, Une};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashSet;

/// Whether a reader of `result` takes it only if some other floats pass a test.
pub fn is_guarded(result: Value) -> bool {
    result.uses().into_iter().any(|(user, position)| {
        let element = Generic::read(user)
            .and_then(|reader| Some((reader.body, reader.body.arguments().nth(position)?)));
        let Some((body, element)) = element else {
            return false;
        };
        let (mut dependent, mut tests) = (FxHashSet::from_iter([element]), FxHashSet::default());
        for op in body.ops() {
            let uses =
                |values: &FxHashSet<_>| op.used_values().iter().any(|it| values.contains(it));
            if !uses(&dependent) {
                if op.scalar() == Some(CmpF) || uses(&tests) {
                    tests.extend(op.results());
                }
            } else if is_choice(op) && tests.contains(&op.operands()[0]) {
                return true;
            } else {
                dependent.extend(op.results());
            }
        }
        false
    })
}

fn is_choice(op: Op) -> bool {
    op.scalar() == Some(Select) || op.name() == "scf.if"
}

/// Whether a `term` of such a sum counts.
pub fn counts<'f>(
    builder: &Builder<'f>,
    term: Value<'f>,
    cotangent: Value<'f>,
) -> Result<Value<'f>> {
    let constant = |value| number(builder, value, term.type_ref());
    let is_finite =
        builder.compare_floats(Olt, builder.apply(AbsF, &[term])?, constant(f64::INFINITY)?)?;
    builder.apply(
        OrI,
        &[
            is_finite,
            builder.compare_floats(Une, cotangent, constant(0.0)?)?,
        ],
    )
}
