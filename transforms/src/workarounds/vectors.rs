//! The ops of `vector` that stock MLIR gets wrong on narrow elements.

use crate::arithmetic::convert;
use opsmith_builder::model::Element::{BF16, F16, F32};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};

const ACCESSES: [&str; 8] = [
    "transfer_read",
    "transfer_write",
    "load",
    "store",
    "maskedload",
    "maskedstore",
    "expandload",
    "compressstore",
];

pub fn mend<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let Some(name) = op.name().strip_prefix("vector.") else {
        return Ok(());
    };
    let operands = op.operands();
    let is_half = |value: Value| matches!(value.element(), Some(F16 | BF16));
    let is_masked = op.parent().map(Op::name) == Some("vector.mask");
    // A vector packs its lanes, while memory gives each element a power of two of bytes.
    let is_packed = |value: &Value| {
        let (of, bits) = (value.type_ref(), value.type_ref().integer_bits());
        (of.is_tensor() || of.is_memref())
            && bits.is_some_and(|bits| bits < 8 || !bits.is_power_of_two())
    };
    match name {
        _ if ACCESSES.contains(&name) && operands.iter().any(is_packed) => Err(op.error(
            ErrorKind::Compilation,
            "would pack elements that memory keeps apart; access them one at a time",
        )),
        "fma" if is_half(operands[0]) => {
            builder.replace(op, &[builder.apply(ScalarOp::Fma, &operands)?])
        }
        "reduction" if is_half(operands[0]) && !is_masked => {
            let mut wide = builder.remake(op);
            for &operand in &operands {
                wide = wide.operands(&[builder.convert(ScalarOp::ExtF, operand, F32)?]);
            }
            let total = wide.value(builder.element_type(F32))?;
            builder.replace(op, &[convert(builder, total, op.result()?.type_ref())?])
        }
        _ => Ok(()),
    }
}
