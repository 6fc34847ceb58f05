//! Each rule must require relations between sizes, or give up. A checker proves a relation now if it
//! can, and asserts it if not.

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
        if self.trust == Trust::Vouched {
            return Ok(());
        }
        let note = "the unsafe `Program::compile_trusted` takes IR that you vouch for";
        let error = self.op.error(ErrorKind::Refused, reason);
        Err(error.with_note(None, note))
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
            return Ok(());
        }
        self.check(IntegerPredicate::Eq, left, right, fault)
    }

    pub fn nonzero(&self, quantity: &Quantity, fault: &str) -> Result<()> {
        match quantity.as_constant() {
            Some(0) | None => self.check(IntegerPredicate::Ne, quantity, &0.into(), fault),
            Some(_) => Ok(()),
        }
    }

    pub fn at_most(&self, left: &Quantity, right: &Quantity, fault: &str) -> Result<()> {
        if left.is_at_most(right) {
            return Ok(());
        }
        self.check(IntegerPredicate::Sle, left, right, fault)
    }

    pub fn not_negative(&self, quantity: &Quantity, fault: &str) -> Result<()> {
        if Quantity::from(0).is_at_most(quantity) {
            return Ok(());
        }
        self.check(IntegerPredicate::Sge, quantity, &0.into(), fault)
    }

    /// Requires `0 <= low` and `high < size`, where `low` is at most `high`.
    pub fn inside(
        &self,
        low: &Quantity,
        high: &Quantity,
        size: &Quantity,
        fault: &str,
    ) -> Result<()> {
        // Unsigned, a negative position is too large.
        let may_be_negative = !Quantity::from(0).is_at_most(low);
        if may_be_negative {
            self.check(IntegerPredicate::Ult, low, size, fault)?;
        }
        if (may_be_negative && low == high) || (high.clone() + 1.into()).is_at_most(size) {
            return Ok(());
        }
        self.check(IntegerPredicate::Ult, high, size, fault)
    }

    /// Requires a value that can be the size of a dimension.
    pub fn is_size(&self, size: &Quantity) -> Result<()> {
        self.not_negative(size, "a size is negative")?;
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
        let (builder, extents) = (&self.builder, &self.unless_empty);
        if extents.iter().any(|extent| extent.as_constant() == Some(0)) {
            return Ok(());
        }
        let compare = |predicate, left: &Quantity, right: &Quantity| {
            builder.compare_integers(predicate, self.wide(left)?, self.wide(right)?)
        };
        let mut holds = compare(predicate, left, right)?;
        for extent in extents.iter().filter(|each| each.as_constant().is_none()) {
            let is_empty = compare(IntegerPredicate::Eq, extent, &0.into())?;
            holds = builder.apply(ScalarOp::OrI, &[holds, is_empty])?;
        }
        self.assert(holds, fault)
    }

    /// Computes in 128 bits, where a product of two indices cannot wrap and so pass a check.
    fn wide(&self, quantity: &Quantity) -> Result<Value<'f>> {
        let builder = &self.builder;
        let of = builder.integer_type(128)?;
        quantity.fold(&mut |step: Step<Result<Value<'f>>>| match step {
            Step::Constant(value) if value.unsigned_abs() >> 126 > 0 => {
                let problem = "has sizes that are too large";
                Err(self.op.error(ErrorKind::Compilation, problem))
            }
            Step::Constant(value) => integer(builder, value, of),
            Step::Variable(variable) => {
                let value = self.symbols.value(variable)?;
                let cast = if value.type_ref() == builder.index_type() {
                    ScalarOp::IndexCast
                } else {
                    ScalarOp::ExtSI
                };
                builder.op(cast).operands(&[value]).value(of)
            }
            Step::Apply(Operator::FloorDiv, left, right) => floor_quotient(builder, left?, right?),
            Step::Apply(Operator::Mod, left, right) => {
                let (left, right) = (left?, right?);
                let quotient = floor_quotient(builder, left, right)?;
                let whole = builder.apply(ScalarOp::MulI, &[quotient, right])?;
                builder.apply(ScalarOp::SubI, &[left, whole])
            }
            Step::Apply(operator, left, right) => builder.operate(operator, left?, right?),
        })
    }
}
