//! Inputs that break a promise not to overflow prove nothing. This makes the original fail on them.

use opsmith_builder::model::ScalarOp::{self, AddI, MulI, MulSIExtended, MulUIExtended, SubI};
use opsmith_builder::model::plan::IntegerPredicate::{Eq, Sge, Uge};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::all_ops;

pub fn assert_no_overflow(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        if matches!(op.scalar(), Some(AddI | SubI | MulI))
            && op.results().all(is_scalar)
            && let Some(flags) = op.attribute("overflowFlags")
        {
            let builder = module.after(op).located(op.location());
            for (flag, signed) in [("nsw", true), ("nuw", false)] {
                if flags.to_string().contains(flag) {
                    let fits = fits(&builder, op, signed)?;
                    builder.assert(fits, "an op that promises not to overflows")?;
                }
            }
            let none = builder.parse_attribute("#arith.overflow<none>")?;
            builder.set_attribute(op, "overflowFlags", none)?;
        }
    }
    Ok(())
}

fn is_scalar(value: Value) -> bool {
    value.element().is_some() && value.type_ref() == value.type_ref().element_type()
}

fn fits<'f>(builder: &Builder<'f>, op: Op<'f>, signed: bool) -> Result<Value<'f>> {
    let (left, right, result) = (op.operands()[0], op.operands()[1], op.result()?);
    let of = result.type_ref();
    let zero = builder.apply_with(ScalarOp::AndI, result, 0)?;
    if op.scalar() == Some(MulI) {
        let multiply = if signed { MulSIExtended } else { MulUIExtended };
        let product = builder.op(multiply).operands(&[left, right]);
        let halves = Vec::from_iter(product.results(&[of, of]).build()?.results());
        if !signed {
            return builder.compare_integers(Eq, halves[1], zero);
        }
        let last = of.integer_bits().unwrap_or(1) - 1;
        let sign = builder.apply_with(ScalarOp::ShrSI, result, last.into())?;
        return builder.compare_integers(Eq, halves[1], sign);
    }
    // A difference and the right operand add up to the left one.
    let (sum, term) = match op.scalar() {
        Some(AddI) => (result, left),
        _ => (left, result),
    };
    if !signed {
        return builder.compare_integers(Uge, sum, right);
    }
    // It overflows if the sign of the sum is that of neither term.
    let from_term = builder.apply(ScalarOp::XorI, &[sum, term])?;
    let from_right = builder.apply(ScalarOp::XorI, &[sum, right])?;
    let from_both = builder.apply(ScalarOp::AndI, &[from_term, from_right])?;
    builder.compare_integers(Sge, from_both, zero)
}
