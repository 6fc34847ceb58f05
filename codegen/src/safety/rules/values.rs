//! A bad step or divisor is undefined, and some scalar ops give poison. These rules leave no way to either.

use crate::safety::checker::Checker;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Sge, Ult};
use opsmith_builder::{Result, Value};
use opsmith_transforms::stock::control::count_rounds;
use opsmith_transforms::stock::ops::integer;
use opsmith_transforms::stock::structured::is_arithmetic;
use opsmith_transforms::workarounds::floor_quotient;

/// The last step of a loop could take its index past the greatest value.
pub fn rounds(checker: &mut Checker) -> Result<()> {
    let operands = checker.op.operands();
    let fits = match (operands[1].as_integer(), operands[2].as_integer()) {
        (_, Some(1)) => true,
        (Some(end), Some(step @ 1..)) => end + step <= i64::MAX.into(),
        _ => false,
    };
    if !fits {
        count_rounds(&checker.builder, checker.op)?;
    }
    Ok(())
}

pub fn division(checker: &mut Checker) -> Result<()> {
    let divisor = checker.op.operands()[1];
    if !checker.is_scalar(divisor)? || is_known_to_differ(divisor, 0) {
        return Ok(());
    }
    checker.assert(checker.differs(divisor, 0)?, "integer division by zero")
}

pub fn signed_quotient(checker: &mut Checker) -> Result<()> {
    division(checker)?;
    let (builder, op) = (checker.builder, checker.op);
    let (dividend, divisor) = (op.operands()[0], op.operands()[1]);
    let of = divisor.type_ref();
    let bits = of.integer_bits().unwrap_or(1);
    if !checker.is_scalar(divisor)? {
        return Ok(());
    }
    if !is_known_to_differ(divisor, -1) {
        let one = integer(&builder, 1, of)?;
        let last = integer(&builder, (bits - 1).into(), of)?;
        let least = builder.apply(ScalarOp::ShlI, &[one, last])?;
        let is_other_divisor = checker.differs(divisor, -1)?;
        let is_other_dividend = builder.compare_integers(Ne, dividend, least)?;
        let fits = builder.apply(ScalarOp::OrI, &[is_other_divisor, is_other_dividend])?;
        let fault = "integer division overflows: the least value is divided by -1";
        checker.assert(fits, fault)?;
    }
    if op.scalar() == Some(ScalarOp::FloorDivSI) && bits > u64::BITS {
        builder.replace(op, &[floor_quotient(&builder, dividend, divisor)?])?;
    }
    Ok(())
}

/// A machine may trap on the remainder of the least value by -1. Any remainder by 1 is as much zero.
pub fn signed_remainder(checker: &mut Checker) -> Result<()> {
    division(checker)?;
    let (builder, op, divisor) = (checker.builder, checker.op, checker.op.operands()[1]);
    let of = divisor.type_ref();
    if !checker.is_scalar(divisor)? || is_known_to_differ(divisor, -1) {
        return Ok(());
    }
    if of.integer_bits() == Some(1) {
        return builder.replace(op, &[builder.truth(false)?]);
    }
    let is_safe = checker.differs(divisor, -1)?;
    let one = integer(&builder, 1, of)?;
    let divisor = builder.apply(ScalarOp::Select, &[is_safe, divisor, one])?;
    builder.set_operand(op, 1, divisor)
}

pub fn power(checker: &mut Checker) -> Result<()> {
    let (builder, operands) = (checker.builder, checker.op.operands());
    if !checker.is_scalar(operands[0])? {
        return Ok(());
    }
    let zero = integer(&builder, 0, operands[1].type_ref())?;
    let is_nonzero = checker.differs(operands[0], 0)?;
    let is_natural = builder.compare_integers(Sge, operands[1], zero)?;
    let is_defined = builder.apply(ScalarOp::OrI, &[is_nonzero, is_natural])?;
    checker.assert(is_defined, "zero is raised to a negative power")
}

/// A shift by the width or more moves every bit out, which leaves zero or the sign.
pub fn shift(checker: &mut Checker) -> Result<()> {
    let (builder, op) = (checker.builder, checker.op);
    let (value, count) = (op.operands()[0], op.operands()[1]);
    let of = count.type_ref();
    let bits = i128::from(of.integer_bits().unwrap_or(1));
    let is_small = |count: Value| count.as_integer().is_some_and(|by| (0..bits).contains(&by));
    let is_masked = count.definition().is_some_and(|mask| {
        mask.scalar() == Some(ScalarOp::AndI) && mask.operands().into_iter().any(is_small)
    });
    if is_small(count) || is_masked {
        return Ok(());
    }
    let last = integer(&builder, bits - 1, of)?;
    let limited = builder.apply(ScalarOp::MinUI, &[count, last])?;
    let mut shifted = builder.apply(op.name(), &[value, limited])?;
    if op.scalar() != Some(ScalarOp::ShrSI) {
        let is_past = builder.compare_integers(Ult, last, count)?;
        let zero = integer(&builder, 0, of)?;
        shifted = builder.apply(ScalarOp::Select, &[is_past, zero, shifted])?;
    }
    builder.replace(op, &[shifted])
}

/// Turns poison into some fixed value.
pub fn freeze(checker: &mut Checker) -> Result<()> {
    let (builder, result) = (checker.builder, checker.op.result()?);
    if result.shape().len() > 1 {
        return checker.doubt("converts more than one row of numbers");
    }
    let after = builder.after(checker.op);
    builder.interpose(result, || after.apply("llvm.freeze", &[result]))
}

/// A constant `i1` reads as 1, but divides as -1.
fn is_known_to_differ(value: Value, from: i128) -> bool {
    value.type_ref().integer_bits() > Some(1)
        && value.as_integer().is_some_and(|value| value != from)
}

impl<'f> Checker<'f> {
    /// A broken promise gives poison, and LLVM may delete a check that tests poison.
    pub fn drop_promises(&self) -> Result<()> {
        let resets = [
            ("fastmath", Some("#arith.fastmath<none>")),
            ("overflowFlags", Some("#arith.overflow<none>")),
            ("isExact", None),
        ];
        for (name, reset) in resets {
            if is_arithmetic(self.op) && self.op.attribute(name).is_some() {
                let reset = match reset {
                    Some(text) => Some(self.builder.parse_attribute(text)?),
                    None => None,
                };
                self.builder.set_attribute(self.op, name, reset)?;
            }
        }
        Ok(())
    }

    /// An assertion takes only one condition.
    fn is_scalar(&self, value: Value<'f>) -> Result<bool> {
        let is_scalar = value.type_ref() == value.type_ref().element_type();
        if !is_scalar {
            self.doubt("computes on more than one number")?;
        }
        Ok(is_scalar)
    }

    fn differs(&self, value: Value<'f>, from: i128) -> Result<Value<'f>> {
        let from = integer(&self.builder, from, value.type_ref())?;
        self.builder.compare_integers(Ne, value, from)
    }
}
