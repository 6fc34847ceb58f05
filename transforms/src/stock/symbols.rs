//! Lets [`Quantity`] speak of values of the IR, so that static sizes fold and the rest become code.

use crate::stock::slices::Amount;
use opsmith_builder::model::quantity::{Operator, Quantity, Variable};
use opsmith_builder::{Builder, Error, ErrorKind, Result, Size, Value};
use std::ops::Mul;

/// The value of each `Variable::Size` and `Variable::Scalar`.
#[derive(Clone, Default)]
pub struct Symbols<'f> {
    /// The values, in the order in which the variables number them.
    pub values: Vec<Value<'f>>,
}

impl<'f> Symbols<'f> {
    /// A value that is never negative.
    pub fn size(&mut self, size: Size<'f>) -> Quantity {
        match size {
            Size::Static(size) => (size as i128).into(),
            Size::Dynamic(value) => self.intern(value, Variable::Size),
        }
    }

    /// A value of either sign.
    pub fn signed(&mut self, value: Value<'f>) -> Quantity {
        self.intern(value, Variable::Scalar)
    }

    /// An offset, size, step or padding, of either sign.
    pub fn amount(&mut self, amount: Amount<'f>) -> Quantity {
        match amount {
            Amount::Static(number) => i128::from(number).into(),
            Amount::Dynamic(value) => self.signed(value),
        }
    }

    /// The [`amount`](Self::amount) of each of `amounts`.
    pub fn amounts(&mut self, amounts: &[Amount<'f>]) -> Vec<Quantity> {
        amounts.iter().map(|&amount| self.amount(amount)).collect()
    }

    fn intern(&mut self, value: Value<'f>, variable: impl Fn(usize) -> Variable) -> Quantity {
        if let Some(constant) = value.as_integer() {
            return constant.into();
        }
        if let Some(position) = self.values.iter().position(|&known| known == value) {
            return variable(position).into();
        }
        self.values.push(value);
        variable(self.values.len() - 1).into()
    }

    /// The size of each dimension of `shaped`.
    pub fn shape(&mut self, builder: &Builder<'f>, shaped: Value<'f>) -> Result<Vec<Quantity>> {
        let sizes = builder.dimensions(shaped)?;
        Ok(sizes.into_iter().map(|size| self.size(size)).collect())
    }

    /// The value that `variable` stands for, or an error if it is a loop index.
    pub fn value(&self, variable: Variable) -> Result<Value<'f>> {
        match variable {
            Variable::Size(position) | Variable::Scalar(position) => Ok(self.values[position]),
            _ => Err(Error::new(
                ErrorKind::Ir,
                "a loop index is used outside its loop",
            )),
        }
    }

    /// Computes a quantity that holds no loop index.
    pub fn compute(&self, builder: &Builder<'f>, quantity: &Quantity) -> Result<Value<'f>> {
        builder.quantity(quantity, |variable| self.value(variable))
    }
}

/// The product of `factors`.
pub fn product(factors: impl IntoIterator<Item = Quantity>) -> Quantity {
    factors.into_iter().fold(1.into(), Mul::mul)
}

/// How many parts of a positive `size` it takes to cover `whole`.
pub fn parts(whole: Quantity, size: Quantity) -> Quantity {
    (whole - 1.into()).apply(Operator::FloorDiv, size) + 1.into()
}
