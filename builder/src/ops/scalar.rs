//! Constants, comparisons and arithmetic.

use super::Size;
use crate::ir::{Builder, OpName, TypeRef, Value};
use crate::{Error, Result};
use opsmith_model::derivative::Mark;
use opsmith_model::plan::{FloatPredicate, IntegerPredicate};
use opsmith_model::quantity::{Operator, Quantity, Step, Variable};
use opsmith_model::{Constant, Element, ScalarOp};

impl<'f> Value<'f> {
    /// The number that it is, if an `arith.constant` makes it a scalar or a splat.
    ///
    /// An integer is read with its [sign](Self::is_signed), so that under an `arith.extsi` a true
    /// `i1` is -1. If that is unknown, an `i1` is 0 or 1, and any other integer is signed.
    pub fn as_constant(self) -> Option<Constant> {
        let (stored, element) = (self.stored_constant()?, self.type_ref().element());
        Some(match (stored, element) {
            (Constant::Integer(1), Some(Element::Bool)) if self.is_signed() == Some(true) => {
                Constant::Integer(-1)
            }
            (Constant::Integer(whole @ ..=-1), Some(element))
                if self.is_signed() == Some(false) =>
            {
                Constant::of(whole, element.with_sign(false))
            }
            _ => stored,
        })
    }

    /// [`as_constant`](Self::as_constant), as if its sign were unknown.
    pub(crate) fn stored_constant(self) -> Option<Constant> {
        self.definition()
            .filter(|op| op.scalar() == Some(ScalarOp::Constant))?
            .attribute("value")?
            .as_constant()
    }

    /// The integer that it is, if it is a constant.
    pub fn as_integer(self) -> Option<i128> {
        match self.as_constant()? {
            Constant::Integer(value) => Some(value),
            Constant::Float(_) => None,
        }
    }
}

impl<'f> Builder<'f> {
    /// A constant scalar, or a splat.
    pub fn constant(&self, value: Constant, of: TypeRef<'f>) -> Result<Value<'f>> {
        match of.element() {
            Some(element) if element.is_complex() => {
                let part = |value| self.number_attribute(value, self.element_type(element.part()));
                let parts = self.list_attribute(&[part(value)?, part(Constant::Integer(0))?]);
                self.op(ScalarOp::ComplexConstant)
                    .attribute("value", parts)
                    .value(of)
            }
            None if of.is_signed().is_some() => {
                Err(Error::ir(format!("`{of}` has no constant {value:?}")))
            }
            _ => self
                .op(ScalarOp::Constant)
                .attribute("value", self.number_attribute(value, of)?)
                .value(of),
        }
    }

    /// A constant of type `index`.
    pub fn index(&self, value: i128) -> Result<Value<'f>> {
        self.constant(Constant::Integer(value), self.element_type(Element::Index))
    }

    /// A constant of type `i1`.
    pub fn truth(&self, value: bool) -> Result<Value<'f>> {
        let of = self.element_type(Element::Bool);
        self.constant(Constant::Integer(value.into()), of)
    }

    /// `size` as a value of type `index`.
    pub fn size(&self, size: Size<'f>) -> Result<Value<'f>> {
        match size {
            Size::Static(size) => self.index(size as i128),
            Size::Dynamic(value) => Ok(value),
        }
    }

    /// Short for an [`op`](Self::op) with no attributes whose result has the type of its last operand.
    pub fn apply<'a>(&self, name: impl OpName<'a>, operands: &[Value<'f>]) -> Result<Value<'f>> {
        let last = operands
            .last()
            .ok_or_else(|| Error::ir(format!("`{}` needs an operand", name.text())))?;
        self.op(name.text())
            .operands(operands)
            .value(last.type_ref())
    }

    /// Short for an [`op`](Self::op) of `left` and a constant of its type.
    pub fn apply_with(&self, name: ScalarOp, left: Value<'f>, right: i128) -> Result<Value<'f>> {
        let right = self.constant(Constant::Integer(right), left.type_ref())?;
        self.apply(name, &[left, right])
    }

    /// Short for an [`op`](Self::op) that converts `value`, a scalar or a vector, to elements of `to`.
    pub fn convert<'a>(
        &self,
        name: impl OpName<'a>,
        value: Value<'f>,
        to: Element,
    ) -> Result<Value<'f>> {
        self.op(name.text())
            .operands(&[value])
            .value(self.lanes_like(value.type_ref(), to)?)
    }

    /// Casts between `index` and an integer type, unless `value` has that type already.
    pub fn index_cast(&self, value: Value<'f>, to: Element) -> Result<Value<'f>> {
        if value.type_ref() == self.lanes_like(value.type_ref(), to)? {
            return Ok(value);
        }
        self.convert(ScalarOp::IndexCast, value, to)
    }

    /// `element`, in a vector of as many lanes as `like` has.
    pub fn lanes_like(&self, like: TypeRef<'f>, element: Element) -> Result<TypeRef<'f>> {
        if like.is_vector() {
            return self.with_element(like, element);
        }
        Ok(self.element_type(element))
    }

    fn compare(
        &self,
        name: ScalarOp,
        predicate: i128,
        operands: [Value<'f>; 2],
    ) -> Result<Value<'f>> {
        let of = self.element_type(Element::I64);
        let predicate = self.number_attribute(Constant::Integer(predicate), of)?;
        self.op(name)
            .operands(&operands)
            .attribute("predicate", predicate)
            .value(self.lanes_like(operands[0].type_ref(), Element::Bool)?)
    }

    /// `arith.cmpi`
    pub fn compare_integers(
        &self,
        predicate: IntegerPredicate,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        self.compare(ScalarOp::CmpI, predicate as i128, [left, right])
    }

    /// `arith.cmpf`
    pub fn compare_floats(
        &self,
        predicate: FloatPredicate,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        self.compare(ScalarOp::CmpF, predicate as i128, [left, right])
    }

    /// Computes `quantity` on indices, with `value` for each unknown.
    pub fn quantity(
        &self,
        quantity: &Quantity,
        mut value: impl FnMut(Variable) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        quantity.fold(&mut |step: Step<Result<Value<'f>>>| match step {
            Step::Constant(number) => self.index(number),
            Step::Variable(variable) => value(variable),
            Step::Apply(operator, left, right) => self.operate(operator, left?, right?),
        })
    }

    /// Applies `operator` to integers, or to vectors of them. A divisor must be positive.
    pub fn operate(
        &self,
        operator: Operator,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        let name = match operator {
            Operator::Add => ScalarOp::AddI,
            Operator::Mul => ScalarOp::MulI,
            Operator::FloorDiv => ScalarOp::FloorDivSI,
            Operator::Min => ScalarOp::MinSI,
            Operator::Max => ScalarOp::MaxSI,
            Operator::Mod => {
                let quotient = self.apply(ScalarOp::FloorDivSI, &[left, right])?;
                let whole = self.apply(ScalarOp::MulI, &[quotient, right])?;
                return self.apply(ScalarOp::SubI, &[left, whole]);
            }
        };
        self.apply(name, &[left, right])
    }
}

impl crate::Op<'_> {
    /// How it steers a gradient, if a formula's `stop_gradient` or `with_derivative` has made it.
    #[doc(hidden)]
    pub fn mark(self) -> Option<Mark> {
        let is_on = |mark: &Mark| self.attribute(mark.attribute()).is_some();
        self.scalar()
            .filter(|&op| op == ScalarOp::CopySign)
            .and_then(|_| Mark::ALL.into_iter().find(is_on))
    }
}
