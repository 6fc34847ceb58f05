//! Small things that the passes over structured ops share.

pub use opsmith_builder::{Access, Generic};
use opsmith_builder::{Builder, Op, Result, Value};

/// Builds a generic that copies `source`, a scalar or a shaped value, to each element of `target`.
pub fn assign<'f>(
    builder: &Builder<'f>,
    source: Value<'f>,
    target: Value<'f>,
) -> Result<Value<'f>> {
    let output = Access::whole(target);
    let copy = Generic::build(
        builder,
        &vec![false; output.subscripts.len()],
        &[Access::whole(source)],
        &[output],
        |_, arguments| Ok(vec![arguments[0]]),
    )?;
    Ok(copy.op.results().next().unwrap_or(target))
}

/// Whether `op` computes a scalar from scalars, with no effect.
pub fn is_arithmetic(op: Op) -> bool {
    matches!(
        op.name().split_once('.'),
        Some(("arith" | "math" | "complex", _) | ("llvm", "freeze") | ("linalg", "index"))
    )
}

/// Every op in the module that `builder` appends to.
pub fn all_ops<'f>(builder: &Builder<'f>) -> Result<Vec<Op<'f>>> {
    Ok(builder.block()?.ops().flat_map(Op::walk).collect())
}
