//! What a rule works with. It can require a relation between sizes, which is proved now if it can be
//! and asserted if not, and it can give up.

use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::{Operator, Quantity, Step};
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};
use opsmith_transforms::stock::ops::integer;
use opsmith_transforms::stock::symbols::Symbols;
use opsmith_transforms::workarounds::floor_quotient;

/// Who answers for the ops that no rule can make safe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Nobody, so they are refused.
    Checked,
    /// The caller.
    Vouched,
}

/// Adds checks in front of one op.
pub struct Checker<'f> {
    pub builder: Builder<'f>,
    pub op: Op<'f>,
    pub trust: Trust,
    pub symbols: Symbols<'f>,
    /// The checks are void if any of these is zero.
    pub unless_empty: Vec<Quantity>,
}

impl<'f> Checker<'f> {
    pub fn new(builder: &Builder<'f>, op: Op<'f>, trust: Trust) -> Self {
        Self {
            builder: builder.at(op),
            op,
            trust,
            symbols: Symbols::default(),
            unless_empty: Vec::new(),
        }
    }

    /// Refuses the op, unless the caller vouches for it.
    pub fn doubt(&self, reason: &str) -> Result<()> {
        let note = "the unsafe `Program::compile_trusted` takes IR that you vouch for";
        match self.trust {
            Trust::Checked => Err(self
                .op
                .error(ErrorKind::Refused, reason)
                .with_note(None, note)),
            Trust::Vouched => Ok(()),
        }
    }

    pub fn shape(&mut self, shaped: Value<'f>) -> Result<Vec<Quantity>> {
        self.symbols.shape(&self.builder, shaped)
    }

    pub fn message(&self, fault: &str) -> String {
        format!("`{}`: {fault}", self.op.name())
    }

    pub fn assert(&self, condition: Value<'f>, fault: &str) -> Result<()> {
        self.builder.assert(condition, &self.message(fault))
    }

    pub fn equal(&self, left: &Quantity, right: &Quantity, fault: &str) -> Result<()> {
        if left == right {
            Ok(())
        } else {
            self.check(IntegerPredicate::Eq, left, right, fault)
        }
    }

    pub fn nonzero(&self, quantity: &Quantity, fault: &str) -> Result<()> {
        match quantity.as_constant() {
            Some(0) | None => self.check(IntegerPredicate::Ne, quantity, &0.into(), fault),
            Some(_) => Ok(()),
        }
    }

    pub fn at_most(&self, left: &Quantity, right: &Quantity, fault: &str) -> Result<()> {
        if left.is_at_most(right) {
            Ok(())
        } else {
            self.check(IntegerPredicate::Sle, left, right, fault)
        }
    }

    /// Requires `0 <= low` and `high < size`.
    pub fn inside(
        &self,
        low: &Quantity,
        high: &Quantity,
        size: &Quantity,
        fault: &str,
    ) -> Result<()> {
        self.at_most(&0.into(), low, fault)?;
        self.at_most(&(high.clone() + 1.into()), size, fault)
    }

    /// Requires a value that can be the size of a dimension.
    pub fn is_size(&self, size: &Quantity) -> Result<()> {
        self.at_most(&0.into(), size, "a size is negative")?;
        match size.as_variable() {
            Some(_) => Ok(()),
            None => self.at_most(size, &i128::from(i64::MAX).into(), "a size is too large"),
        }
    }

    fn check(
        &self,
        predicate: IntegerPredicate,
        left: &Quantity,
        right: &Quantity,
        fault: &str,
    ) -> Result<()> {
        if self
            .unless_empty
            .iter()
            .any(|extent| extent.as_constant() == Some(0))
        {
            return Ok(());
        }
        let mut holds =
            self.builder
                .compare_integers(predicate, self.wide(left)?, self.wide(right)?)?;
        for extent in self
            .unless_empty
            .iter()
            .filter(|extent| extent.as_constant().is_none())
        {
            let is_empty = self.builder.compare_integers(
                IntegerPredicate::Eq,
                self.wide(extent)?,
                self.wide(&0.into())?,
            )?;
            holds = self.builder.apply(ScalarOp::OrI, &[holds, is_empty])?;
        }
        self.assert(holds, fault)
    }

    /// Computes in 128 bits, where a product of two indices cannot wrap and so pass a check.
    fn wide(&self, quantity: &Quantity) -> Result<Value<'f>> {
        let (builder, of) = (&self.builder, self.builder.integer_type(128)?);
        quantity.fold(&mut |step: Step<Result<Value<'f>>>| match step {
            Step::Constant(value) if value.unsigned_abs() >> 126 > 0 => Err(self
                .op
                .error(ErrorKind::Compilation, "has sizes that are too large")),
            Step::Constant(value) => integer(builder, value, of),
            Step::Variable(variable) => {
                let value = self.symbols.value(variable)?;
                let is_index = value.type_ref() == builder.index_type();
                builder
                    .op(if is_index {
                        "arith.index_cast"
                    } else {
                        "arith.extsi"
                    })
                    .operands(&[value])
                    .value(of)
            }
            Step::Apply(Operator::FloorDiv, left, right) => floor_quotient(builder, left?, right?),
            Step::Apply(Operator::Mod, left, right) => {
                let (left, right) = (left?, right?);
                let whole = builder.apply(
                    ScalarOp::MulI,
                    &[floor_quotient(builder, left, right)?, right],
                )?;
                builder.apply(ScalarOp::SubI, &[left, whole])
            }
            Step::Apply(operator, left, right) => builder.operate(operator, left?, right?),
        })
    }
}
