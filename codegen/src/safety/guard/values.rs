//! Checks indices, steps and divisors, and leaves no scalar op a way to give poison.

use super::Checker;
use crate::structured::is_arithmetic;
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Sge, Ult};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Result, Value};

impl<'f> Checker<'f> {
    pub(super) fn values(&mut self) -> Result<()> {
        let operands = self.op.operands();
        match self.op.name().split_once('.').unwrap_or_default() {
            ("tensor", "extract") | ("memref", "load") => self.element(operands[0], &operands[1..]),
            ("tensor", "insert") | ("memref", "store") => self.element(operands[1], &operands[2..]),
            ("scf", "for") => self.step(operands[1], operands[2]),
            ("arith", "divsi" | "remsi" | "floordivsi" | "ceildivsi") => {
                self.division(operands[0], operands[1], true)
            }
            ("arith", "divui" | "remui" | "ceildivui") => {
                self.division(operands[0], operands[1], false)
            }
            ("arith", "shli" | "shrsi" | "shrui") => self.wrap_shift(operands[1]),
            ("arith", "fptosi" | "fptoui") => self.freeze(),
            ("math", "ipowi") => self.power(operands[0], operands[1]),
            _ => Ok(()),
        }
    }

    /// A broken promise gives poison, and LLVM may delete a check that tests poison.
    pub(super) fn drop_promises(&self) -> Result<()> {
        let resets = [
            ("fastmath", Some("#arith.fastmath<none>")),
            ("overflowFlags", Some("#arith.overflow<none>")),
            ("isExact", None),
        ];
        for (name, reset) in resets
            .into_iter()
            .filter(|(name, _)| is_arithmetic(self.op) && self.op.attribute(name).is_some())
        {
            self.builder.set_attribute(
                self.op,
                name,
                reset
                    .map(|reset| self.builder.parse_attribute(reset))
                    .transpose()?,
            )?;
        }
        Ok(())
    }

    fn element(&mut self, shaped: Value<'f>, position: &[Value<'f>]) -> Result<()> {
        for (axis, (&index, size)) in position
            .iter()
            .zip(self.builder.dimensions(shaped)?)
            .enumerate()
        {
            let is_proved = index
                .as_integer()
                .zip(size.known())
                .is_some_and(|(index, size)| (0..size as i128).contains(&index));
            if !is_proved {
                let inside = self
                    .builder
                    .compare_integers(Ult, index, self.builder.size(size)?)?;
                self.assert(
                    inside,
                    &format!("the index in dimension {axis} is out of range"),
                )?;
            }
        }
        Ok(())
    }

    fn step(&mut self, end: Value<'f>, step: Value<'f>) -> Result<()> {
        let greatest = end
            .type_ref()
            .element()
            .map_or(0, |element| element.range().1);
        let (end, step) = (self.symbols.signed(end), self.symbols.signed(step));
        self.at_most(&1.into(), &step, "the step is not positive")?;
        match step.as_constant() {
            Some(1) => Ok(()),
            _ => self.at_most(
                &(end + step - 1.into()),
                &greatest.into(),
                "the index overflows",
            ),
        }
    }

    fn differs(&self, value: Value<'f>, from: i128) -> Result<Value<'f>> {
        self.builder.compare_integers(
            Ne,
            value,
            self.builder
                .constant(Constant::Integer(from), value.type_ref())?,
        )
    }

    fn division(&self, dividend: Value<'f>, divisor: Value<'f>, signed: bool) -> Result<()> {
        let element = divisor.type_ref().element().unwrap_or(Element::Index);
        if divisor
            .as_integer()
            .is_some_and(|divisor| divisor != 0 && divisor != -1)
            && element != Element::Bool
        {
            return Ok(());
        }
        self.assert(self.differs(divisor, 0)?, "integer division by zero")?;
        if signed {
            let tests = [
                self.differs(divisor, -1)?,
                self.differs(dividend, 1 << (element.bits() - 1))?,
            ];
            self.assert(
                self.builder.apply("arith.ori", &tests)?,
                "integer division overflows: the least value is divided by -1",
            )?;
        }
        Ok(())
    }

    fn power(&self, base: Value<'f>, exponent: Value<'f>) -> Result<()> {
        let zero = self
            .builder
            .constant(Constant::Integer(0), exponent.type_ref())?;
        let tests = [
            self.differs(base, 0)?,
            self.builder.compare_integers(Sge, exponent, zero)?,
        ];
        self.assert(
            self.builder.apply("arith.ori", &tests)?,
            "zero is raised to a negative power",
        )
    }

    fn wrap_shift(&self, amount: Value<'f>) -> Result<()> {
        let last = amount
            .type_ref()
            .element()
            .map_or(0, |element| element.bits() - 1);
        let mask = self
            .builder
            .constant(Constant::Integer(last.into()), amount.type_ref())?;
        self.builder.set_operand(
            self.op,
            1,
            self.builder.apply("arith.andi", &[amount, mask])?,
        )
    }

    /// Turns poison into some fixed value.
    fn freeze(&self) -> Result<()> {
        let result = self.op.result()?;
        let frozen = self
            .builder
            .after(self.op)
            .apply("llvm.freeze", &[result])?;
        self.builder.replace_uses(result, frozen)?;
        frozen
            .definition()
            .map_or(Ok(()), |freeze| self.builder.set_operand(freeze, 0, result))
    }
}
