//! Integers of odd widths, such as `i4`. Their shifts and divisions run in `i64`, where the checks know them.

use opsmith_builder::model::Element::I64;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::{Builder, Op, Result};

pub fn widen<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let extensions = match op.scalar() {
        Some(DivSI | RemSI | FloorDivSI | CeilDivSI) => [ExtSI, ExtSI],
        Some(DivUI | RemUI | CeilDivUI | ShlI | ShrUI) => [ExtUI, ExtUI],
        Some(ShrSI) => [ExtSI, ExtUI],
        _ => return Ok(()),
    };
    let of = op.result()?.type_ref();
    if of.element().is_some() || !matches!(of.integer_bits(), Some(2..64)) {
        return Ok(());
    }
    let operands = (extensions.into_iter().zip(op.operands()))
        .map(|(extension, operand)| builder.convert(extension, operand, I64));
    let wide = builder.apply(op.name(), &operands.collect::<Result<Vec<_>>>()?)?;
    let narrow = builder.op(TruncI).operands(&[wide]).value(of)?;
    builder.replace(op, &[narrow])
}
