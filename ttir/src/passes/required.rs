//! The rewrites that can change values, and that upstream's tests require.
//!
//! Each applies only in the form that those tests have: at their types, and from the arguments of a
//! function straight to its return. So none applies inside a model.

use crate::build::number;
use crate::{eq, gt, reduce_or};
use opsmith_builder::model::Element::{self, BF16, F16, F32, I32, U8, U16};
use opsmith_builder::{Op, Value};

/// The three types of a pair of casts, and whether each cast is conservative.
const CASTS: [([Element; 3], [bool; 2]); 6] = [
    ([F32, BF16, I32], [false, false]),
    ([BF16, I32, F32], [false, false]),
    ([F16, BF16, F32], [false, false]),
    ([F32, BF16, U16], [true, false]),
    ([F32, I32, U16], [false, true]),
    ([BF16, F16, U8], [true, true]),
];

fn spans_function(inputs: &[Value], result: Value) -> bool {
    inputs.iter().all(|x| x.definition().is_none())
        && result.all_users(|user| user.name() == "func.return")
}

fn is_half(x: Value) -> bool {
    number(x) == Some(BF16)
}

fn is_signed(x: Value) -> bool {
    x.type_ref().is_signed() == Some(true)
}

/// Whether the two casts through `values` must merge, although the first can lose something.
pub fn merges_casts(values: [Value; 3], flags: [bool; 2]) -> bool {
    let is_listed =
        |(types, own): &([Element; 3], _)| types.map(Some) == values.map(number) && *own == flags;
    CASTS.iter().any(is_listed)
        && !values.into_iter().any(is_signed)
        && values[1].has_one_use()
        && spans_function(&values[..1], values[2])
}

/// Whether the comparison `op` must round its integers to the type of its result.
pub fn rounds_operands(op: Op) -> bool {
    let is_whole = |x| number(x) == Some(I32) && is_signed(x);
    let [left, right] = op.operands()[..] else {
        return false;
    };
    let has_form = if is_whole(left) {
        op.is::<eq>() || op.is::<gt>()
    } else {
        op.is::<eq>() && is_half(left)
    };
    has_form
        && is_whole(right)
        && op
            .results()
            .all(|x| is_half(x) && spans_function(&[left, right], x))
}

/// Whether the `reduce_or` `op` must give how many elements are not zero, in place of 1.
pub fn counts(op: Op) -> bool {
    op.fields::<reduce_or>().is_some_and(|it| {
        let drops_one = !it.keep_dim && it.dim_arg.is_some_and(|dims| dims.len() == 1);
        drops_one
            && is_half(it.input)
            && op
                .results()
                .all(|x| is_half(x) && spans_function(&[it.input], x))
    })
}
