//! The cache updates, which change their first operand in place although it is a tensor.

use super::shape::{rank, shape};
use opsmith_builder::{Op, Value};

pub fn is_update(op: Op) -> bool {
    matches!(
        op.name(),
        "ttir.update_cache"
            | "ttir.paged_update_cache"
            | "ttir.fill_cache"
            | "ttir.paged_fill_cache"
    )
}

/// The ops that write into `value`.
fn writers(value: Value<'_>) -> impl Iterator<Item = Op<'_>> {
    let uses = (rank(value) == 4).then(|| value.uses());
    let writer = |(user, position)| (position == 0 && is_update(user)).then_some(user);
    uses.into_iter().flatten().filter_map(writer)
}

pub fn is_written(value: Value) -> bool {
    writers(value).next().is_some()
}

/// Whether `op` reads `value`, and an update may come after that.
pub fn is_written_after<'f>(value: Value<'f>, op: Op<'f>) -> bool {
    writers(value).any(|writer| !writer.is_before(op))
}

/// Whether the input of an `update_cache` is `(1, users, heads, size)`, and not `(1, heads, users, size)`.
pub fn has_users_first(cache: Value, input: Value) -> bool {
    let (cache, input) = (shape(cache), shape(input));
    input[1..3] == cache[..2] && cache[0] != cache[1]
}
