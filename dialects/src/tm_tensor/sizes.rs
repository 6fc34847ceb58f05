//! A verifier compares only static sizes, so a lowering has to compare the others.

use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::{Builder, Result, Size};

/// Fails with `message` unless two sizes are equal.
pub fn require_equal<'f>(
    f: &Builder<'f>,
    [left, right]: [Size<'f>; 2],
    message: &str,
) -> Result<()> {
    if left == right || left.known().and(right.known()).is_some() {
        return Ok(());
    }
    let are_equal = f.compare_integers(IntegerPredicate::Eq, f.size(left)?, f.size(right)?)?;
    f.assert(are_equal, message)
}
