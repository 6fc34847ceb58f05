//! Ops that must round just once, or in a given direction. LLVM would take the nearest value, or round twice.

use crate::arithmetic::format::{Format, Rounding};
use crate::arithmetic::number::{Number, Scope};
use opsmith_builder::model::Element::{BF16, F16, F32, F64, I16, I32, I64};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, ErrorKind, Op, Result};

const MODE: &str = "roundingmode";

/// How `op` rounds.
pub fn mode(op: Op) -> Rounding {
    match op.attribute(MODE).and_then(|mode| mode.as_integer()) {
        Some(1) => Rounding::Downward,
        Some(2) => Rounding::Upward,
        Some(3) => Rounding::TowardZero,
        Some(4) => Rounding::NearestAway,
        _ => Rounding::NearestEven,
    }
}

pub fn expand<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let element = op.results().next().and_then(|new| new.type_ref().element());
    let new = match (op.scalar(), element) {
        (Some(ScalarOp::TruncF), _) if mode(op) == Rounding::NearestEven => {
            return builder.set_attribute(op, MODE, None);
        }
        (Some(ScalarOp::TruncF), _) => {
            let source = op.operands()[0];
            let [from, format] = [source, op.result()?].map(|side| Format::of(side.type_ref()));
            let (Some(_), Some(format), Some(to)) = (from, format, element) else {
                return Err(op.error(
                    ErrorKind::Compilation,
                    "can round these types only to the nearest value, with ties to even",
                ));
            };
            Scope::build(builder, |scope| {
                let bits = if to == F32 { I32 } else { I16 };
                (format.encode(scope.number(source), mode(op), bits)).convert(ScalarOp::Bitcast, to)
            })?
        }
        (Some(ScalarOp::Fma), Some(half @ (F16 | BF16))) => Scope::build(builder, |scope| {
            let operands = [0, 1, 2].map(|position| scope.number(op.operands()[position]));
            multiply_add(operands).convert(ScalarOp::TruncF, half)
        })?,
        _ => return Ok(()),
    };
    builder.replace(op, &[new])
}

/// `a * b + c` of floats no wider than `f32`, as an `f64` whose last bit says whether any was lost.
/// Rounding that gives what rounding the exact value would.
pub fn multiply_add<'a, 'f>(operands: [Number<'a, 'f>; 3]) -> Number<'a, 'f> {
    let [a, b, c] = operands.map(|operand| operand.convert(ScalarOp::ExtF, F64));
    let product = a * b;
    let sum = product + c;
    let taken = sum - product;
    let lost = (product - (sum - taken)) + (c - taken);
    let [bits, lost_bits] = [sum, lost].map(|float| float.convert(ScalarOp::Bitcast, I64));
    let odd = (bits - ((bits ^ lost_bits) >> 63)) | 1;
    (bits.unless(lost.abs().above(0.0), odd)).convert(ScalarOp::Bitcast, F64)
}
