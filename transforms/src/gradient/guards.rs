//! In `if x > 0.0 { sum(..) }` the sum is an op of its own, which also runs where its branch is not taken. Its terms may be
//! NaN there, and must give no gradient. A test of each factor would slow every sum, so only such sums get one.

use crate::stock::structured::Generic;
use opsmith_builder::Value;
use opsmith_builder::model::ScalarOp::{AddF, CmpF, ExtF, MulF, Select, TruncF};
use rustc_hash::FxHashSet;

/// How many sums around one are looked at, which keeps a long chain of products linear.
const MOST_SUMS: usize = 16;

/// Which choices count.
#[derive(Clone, Copy, PartialEq)]
enum Tests {
    Any,
    /// Those that compare floats which do not depend on the sum. A ReLU or a mask is none of them.
    OtherFloats,
}

/// Whether `result`, a reduction of `generic`, is taken only if some test passes.
///
/// Plain contractions are where the time goes, and make no NaN of their own. So fewer tests count for one, unless it reads a sum that may.
pub fn is_guarded(generic: &Generic, result: Value) -> bool {
    let mut makers = generic
        .inputs
        .iter()
        .filter_map(|input| Generic::read(input.value.definition()?));
    let tests = match only_contracts(generic)
        && makers.all(|maker| only_contracts(&maker) || !maker.reduces.contains(&true))
    {
        true => Tests::OtherFloats,
        false => Tests::Any,
    };
    let (mut sums, mut next) = (vec![result], 0);
    while let Some(&sum) = sums.get(next) {
        for (user, position) in sum.uses() {
            let Some(reader) = Generic::read(user) else {
                continue;
            };
            if chooses(&reader, position, tests) {
                return true;
            } else if reader.reduces.contains(&true)
                && position < reader.inputs.len()
                && sums.len() < MOST_SUMS
            {
                sums.extend(Vec::from_iter(
                    user.results().filter(|it| !sums.contains(it)),
                ));
            }
        }
        next += 1;
    }
    false
}

fn only_contracts(generic: &Generic) -> bool {
    generic
        .scalar_ops()
        .all(|op| matches!(op.scalar(), Some(AddF | MulF | ExtF | TruncF)))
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
