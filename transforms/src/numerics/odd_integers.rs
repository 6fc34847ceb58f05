//! Integers of odd widths, such as `i4`. Their shifts and divisions run in `i64`, where the checks know them.

use opsmith_builder::model::Element::I64;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result};

pub fn widen<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (signed, unsigned) = ("arith.extsi", "arith.extui");
    let extensions = match op.name().strip_prefix("arith.").unwrap_or_default() {
        "divsi" | "remsi" | "floordivsi" | "ceildivsi" => [signed, signed],
        "divui" | "remui" | "ceildivui" | "shli" | "shrui" => [unsigned, unsigned],
        "shrsi" => [signed, unsigned],
        _ => return Ok(()),
    };
    let of = op.result()?.type_ref();
    let is_odd = of.element().is_none()
        && (of.element_type().to_string().strip_prefix('i')).is_some_and(|width| {
            width
                .parse()
                .is_ok_and(|width: u32| (2..64).contains(&width))
        });
    if !is_odd {
        return Ok(());
    }
    let operands = (extensions.into_iter().zip(op.operands()))
        .map(|(extension, operand)| builder.convert(extension, operand, I64));
    let wide = builder.apply(op.name(), &operands.collect::<Result<Vec<_>>>()?)?;
    let narrow = builder.op(ScalarOp::TruncI).operands(&[wide]).value(of)?;
    builder.replace(op, &[narrow])
}
