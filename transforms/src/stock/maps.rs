//! An op of `affine` applies a map to its operands. Where it cannot stay, this makes it arithmetic.

use opsmith_builder::ir::Attribute;
use opsmith_builder::model::quantity::{Operator, Variable};
use opsmith_builder::{Builder, ErrorKind, Op, Result};

/// Which operand of a map with so many dimensions an unknown is.
pub fn operand_position(dimensions: usize, variable: Variable) -> Option<usize> {
    match variable {
        Variable::Index(position) => Some(position),
        Variable::Size(position) => Some(dimensions + position),
        Variable::Attribute { .. } | Variable::Scalar(_) => None,
    }
}

/// Replaces an `affine.apply`, `min` or `max` with ops of `arith`.
pub fn expand_map<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let unreadable = || op.error(ErrorKind::Compilation, "has a map that cannot be read");
    let map = op
        .attribute("map")
        .and_then(Attribute::as_affine_map)
        .ok_or_else(unreadable)?;
    let operand = |variable| op.operand(operand_position(map.dimensions, variable)?);
    let compute =
        |result| builder.quantity(result, |variable| operand(variable).ok_or_else(unreadable));
    let extreme = match op.name() {
        "affine.min" => Operator::Min,
        _ => Operator::Max,
    };
    let (first, others) = map.results.split_first().ok_or_else(unreadable)?;
    let mut value = compute(first)?;
    for result in others {
        value = builder.operate(extreme, value, compute(result)?)?;
    }
    builder.replace(op, &[value])
}
