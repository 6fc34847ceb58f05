//! The cache updates, which change their first operand in place although it is a tensor.

use crate::literal;
use crate::shape::{rank, shape};
use opsmith_builder::{Op, Value};

const UPDATES: [&str; 4] = [
    "ttir.update_cache",
    "ttir.paged_update_cache",
    "ttir.fill_cache",
    "ttir.paged_fill_cache",
];

pub fn is_update(op: Op) -> bool {
    UPDATES.contains(&op.name())
}

/// `false` only if the context of `value` holds no update.
fn may_meet_update(value: Value) -> bool {
    UPDATES.iter().any(|name| value.may_be_used_by(name))
}

/// The ops that write into `value`.
fn writers(value: Value<'_>) -> impl Iterator<Item = Op<'_>> {
    // Each user of a value asks, so a look at all its uses would take quadratic time.
    let may_be_cache = may_meet_update(value) && rank(value) == 4;
    let uses = may_be_cache.then(|| value.uses()).into_iter().flatten();
    uses.filter(|&(user, position)| position == 0 && is_update(user))
        .map(|(user, _)| user)
}

pub fn is_written(value: Value) -> bool {
    writers(value).next().is_some()
}

/// Whether `op` reads `value`, and an update may come after that.
fn is_written_after<'f>(value: Value<'f>, op: Op<'f>) -> bool {
    writers(value).any(|writer| !writer.is_before(op))
}

/// Whether `op` makes a cache, or reads one that does not stay as a rule or `cse` would assume.
pub fn depends_on_order(op: Op) -> bool {
    // Each match asks, and most models have no cache.
    if op.operand(0).is_some_and(|x| !may_meet_update(x)) {
        return false;
    }
    let was_constant = |x: Value| is_written(x) && x.definition().is_some_and(Op::is::<literal>);
    let mut read = op.operands().into_iter().skip(is_update(op).into());
    op.results().any(is_written) || read.any(|x| is_written_after(x, op) || was_constant(x))
}

/// Whether the input of an `update_cache` is `(1, users, heads, size)`, and not `(1, heads, users, size)`.
pub fn has_users_first(cache: Value, input: Value) -> bool {
    let (cache, input) = (shape(cache), shape(input));
    input[1..3] == cache[..2] && cache[0] != cache[1]
}
