//! In `if x > 0.0 { sum(..) }` the sum is an op of its own, which also runs where its branch is not taken. Its terms may be
//! NaN there, and must give no gradient. A test of each term would slow every sum, so only such sums get one.

use crate::stock::structured::Generic;
use opsmith_builder::model::ScalarOp::{AddF, CmpF, ExtF, MulF, Select, TruncF};
use opsmith_builder::Value;
use rustc_hash::FxHashSet;

/// How many sums in one another are looked through, which keeps a long chain of products linear.
const DEEPEST_NEST: usize = 8;

/// Which choices count.
#[derive(Clone, Copy, PartialEq)]
enum Tests {
    Any,
    /// Those that compare floats which do not depend on the sum. A ReLU or a mask is none of them.
    OtherFloats,
}

/// Whether `result`, a reduction of `generic`, is taken only if some test passes.
///
/// A plain contraction, of no other kind of sum, makes no NaN of its own, and is where the time goes, so fewer tests count for it.
pub fn is_guarded(generic: &Generic, result: Value) -> bool {
    let mut makers = generic
        .inputs
        .iter()
        .filter_map(|input| Generic::read(input.value.definition()?));
    let tests = match is_plain(generic)
        && makers.all(|maker| is_plain(&maker) || !maker.reduces.contains(&true))
    {
        true => Tests::OtherFloats,
        false => Tests::Any,
    };
    is_chosen(result, tests, DEEPEST_NEST)
}

fn is_plain(generic: &Generic) -> bool {
    generic
        .scalar_ops()
        .all(|op| matches!(op.scalar(), Some(AddF | MulF | ExtF | TruncF)))
}

fn is_chosen(result: Value, tests: Tests, depth: usize) -> bool {
    result.uses().into_iter().any(|(user, position)| {
        Generic::read(user).is_some_and(|reader| {
            let is_nested =
                depth > 0 && reader.reduces.contains(&true) && position < reader.inputs.len();
            chooses(&reader, position, tests)
                || is_nested && user.results().any(|sum| is_chosen(sum, tests, depth - 1))
        })
    })
}

/// Whether the element of an operand of `reader` goes into a choice.
fn chooses(reader: &Generic, position: usize, tests: Tests) -> bool {
    let mut dependent = FxHashSet::from_iter(reader.body.arguments().nth(position));
    let mut comparisons = FxHashSet::default();
    for op in reader.body.ops() {
        let uses = |values: &FxHashSet<_>| op.used_values().iter().any(|it| values.contains(it));
        let is_choice = op.scalar() == Some(Select) || op.name() == "scf.if";
        if !uses(&dependent) {
            if op.scalar() == Some(CmpF) || uses(&comparisons) {
                comparisons.extend(op.results());
            }
        } else if is_choice && (tests == Tests::Any || comparisons.contains(&op.operands()[0])) {
            return true;
        } else {
            dependent.extend(op.results());
        }
    }
    false
}
