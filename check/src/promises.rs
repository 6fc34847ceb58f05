//! Makes the original fail where it breaks a promise not to overflow, so that such inputs are left out.

use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::{Eq, Sge, Uge};
use opsmith_builder::{Builder, Op, Result, Value};

pub fn assert_no_overflow(module: &Builder) -> Result<()> {
    for op in Vec::from_iter(module.block()?.ops().flat_map(Op::walk)) {
        let is_scalar = |value: Value| {
            value.element().is_some() && value.type_ref() == value.type_ref().element_type()
        };
        let is_known = matches!(
            op.scalar(),
            Some(ScalarOp::AddI | ScalarOp::SubI | ScalarOp::MulI)
        ) && op.results().all(is_scalar);
        let Some(flags) = op.attribute("overflowFlags").filter(|_| is_known) else {
            continue;
        };
        let (builder, flags) = (module.after(op).located(op.location()), flags.to_string());
        for (flag, signed) in [("nsw", true), ("nuw", false)] {
            if flags.contains(flag) {
                builder.assert(
                    fits(&builder, op, signed)?,
                    "an op that promises not to overflows",
                )?;
            }
        }
        builder.set_attribute(
            op,
            "overflowFlags",
            builder.parse_attribute("#arith.overflow<none>")?,
        )?;
    }
    Ok(())
}

fn fits<'f>(builder: &Builder<'f>, op: Op<'f>, signed: bool) -> Result<Value<'f>> {
    let (left, right, result) = (op.operands()[0], op.operands()[1], op.result()?);
    let (of, zero) = (
        result.type_ref(),
        builder.apply_with(ScalarOp::AndI, result, 0)?,
    );
    if op.scalar() == Some(ScalarOp::MulI) {
        let name = if signed {
            "arith.mulsi_extended"
        } else {
            "arith.mului_extended"
        };
        let product = builder
            .op(name)
            .operands(&[left, right])
            .results(&[of, of])
            .build()?;
        let last = of.integer_bits().unwrap_or(1) - 1;
        let wanted = if signed {
            builder.apply_with(ScalarOp::ShrSI, result, last.into())?
        } else {
            zero
        };
        return builder.compare_integers(Eq, Vec::from_iter(product.results())[1], wanted);
    }
    // A difference and the right operand add up to the left one.
    let (sum, term) = if op.scalar() == Some(ScalarOp::AddI) {
        (result, left)
    } else {
        (left, result)
    };
    if !signed {
        return builder.compare_integers(Uge, sum, right);
    }
    // It overflows if the sign of the sum is that of neither term.
    let changes = [
        builder.apply(ScalarOp::XorI, &[sum, term])?,
        builder.apply(ScalarOp::XorI, &[sum, right])?,
    ];
    builder.compare_integers(Sge, builder.apply(ScalarOp::AndI, &changes)?, zero)
}
