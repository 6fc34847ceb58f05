//! Checks steps and divisors, and leaves no scalar op a way to give poison.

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
    match fits {
        true => Ok(()),
        false => count_rounds(&checker.builder, checker.op),
    }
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
    let (of, bits) = (
        divisor.type_ref(),
        divisor.type_ref().integer_bits().unwrap_or(1),
    );
    if !checker.is_scalar(divisor)? {
        return Ok(());
    }
    if !is_known_to_differ(divisor, -1) {
        let sign = [
            integer(&builder, 1, of)?,
            integer(&builder, (bits - 1).into(), of)?,
        ];
        let least = builder.apply(ScalarOp::ShlI, &sign)?;
        let tests = [
            checker.differs(divisor, -1)?,
            builder.compare_integers(Ne, dividend, least)?,
        ];
        checker.assert(
            builder.apply(ScalarOp::OrI, &tests)?,
            "integer division overflows: the least value is divided by -1",
        )?;
    }
    match op.name() {
        "arith.floordivsi" if bits > u64::BITS => {
            builder.replace(op, &[floor_quotient(&builder, dividend, divisor)?])
        }
        _ => Ok(()),
    }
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
    let choice = [
        checker.differs(divisor, -1)?,
        divisor,
        integer(&builder, 1, of)?,
    ];
    builder.set_operand(op, 1, builder.apply(ScalarOp::Select, &choice)?)
}

pub fn power(checker: &mut Checker) -> Result<()> {
    let (builder, operands) = (checker.builder, checker.op.operands());
    if !checker.is_scalar(operands[0])? {
        return Ok(());
    }
    let zero = integer(&builder, 0, operands[1].type_ref())?;
    let tests = [
        checker.differs(operands[0], 0)?,
        builder.compare_integers(Sge, operands[1], zero)?,
    ];
    checker.assert(
        builder.apply(ScalarOp::OrI, &tests)?,
        "zero is raised to a negative power",
    )
}

/// A shift by the width or more moves every bit out, which leaves zero or the sign.
pub fn shift(checker: &mut Checker) -> Result<()> {
    let (builder, op) = (checker.builder, checker.op);
    let (value, count) = (op.operands()[0], op.operands()[1]);
    let (of, bits) = (
        count.type_ref(),
        i128::from(count.type_ref().integer_bits().unwrap_or(1)),
    );
    let is_small = |count: Value| {
        count
            .as_integer()
            .is_some_and(|count| (0..bits).contains(&count))
    };
    let mask = count
        .definition()
        .filter(|op| op.scalar() == Some(ScalarOp::AndI));
    if is_small(count) || mask.is_some_and(|mask| mask.operands().into_iter().any(is_small)) {
        return Ok(());
    }
    let last = integer(&builder, bits - 1, of)?;
    let limited = builder.apply(ScalarOp::MinUI, &[count, last])?;
    let mut shifted = builder.apply(op.name(), &[value, limited])?;
    if op.scalar() != Some(ScalarOp::ShrSI) {
        let is_past = builder.compare_integers(Ult, last, count)?;
        shifted = builder.apply(
            ScalarOp::Select,
            &[is_past, integer(&builder, 0, of)?, shifted],
        )?;
    }
    builder.replace(op, &[shifted])
}

/// Turns poison into some fixed value.
pub fn freeze(checker: &mut Checker) -> Result<()> {
    let (builder, result) = (checker.builder, checker.op.result()?);
    if result.shape().len() > 1 {
        return checker.doubt("converts more than one row of numbers");
    }
    let frozen = builder.after(checker.op).apply("llvm.freeze", &[result])?;
    builder.replace_uses(result, frozen)?;
    let freeze = frozen.definition();
    freeze.map_or(Ok(()), |freeze| builder.set_operand(freeze, 0, result))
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
                let reset = reset.map(|reset| self.builder.parse_attribute(reset));
                self.builder
                    .set_attribute(self.op, name, reset.transpose()?)?;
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
