//! The integer ops whose stock lowering is wrong for some values.

use crate::stock::index;
use crate::stock::ops::integer;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Slt};
use opsmith_builder::{Builder, Op, Result, Value};

/// The ops of `index` that are not defined everywhere become those of `arith`, which have guards. The
/// lowering of `index.ceildivs` also negates the least value.
pub fn index_as_arith<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    use ScalarOp::{ShlI, ShrSI, ShrUI};
    match index::twin(op).filter(|&it| it.is_division() || matches!(it, ShlI | ShrSI | ShrUI)) {
        Some(_) => index::restate(builder, op),
        None => Ok(()),
    }
}

/// `arith.floordivsi`, for integers of any width. Above 64 bits, stock lowering gets its -1 wrong.
pub fn floor_quotient<'f>(
    builder: &Builder<'f>,
    left: Value<'f>,
    right: Value<'f>,
) -> Result<Value<'f>> {
    let (of, operands) = (left.type_ref(), [left, right]);
    let (zero, one) = (integer(builder, 0, of)?, integer(builder, 1, of)?);
    let quotient = builder.apply(ScalarOp::DivSI, &operands)?;
    let rest = builder.apply(ScalarOp::RemSI, &operands)?;
    let signs = builder.apply(ScalarOp::XorI, &operands)?;
    let tests = [
        builder.compare_integers(Ne, rest, zero)?,
        builder.compare_integers(Slt, signs, zero)?,
    ];
    let is_above = builder.apply(ScalarOp::AndI, &tests)?;
    let lower = builder.apply(ScalarOp::SubI, &[quotient, one])?;
    builder.apply(ScalarOp::Select, &[is_above, lower, quotient])
}
