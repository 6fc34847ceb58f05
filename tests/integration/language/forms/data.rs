//! The operands of a trial.

use crate::language::number::{Exact, Number};
use opsmith::model::declaration::Role;
use opsmith::ndarray::{Array, ArrayD, Dimension, IntoDimension, IxDyn};
use opsmith::prelude::*;
use opsmith::{Argument, Output};
use std::ops::Range;

/// An array of any type and rank. One of no dimensions also stands for a scalar operand.
pub trait Data: Send + Sync {
    fn r#type(&self, role: Role, form: Form) -> Type;
    fn argument(&mut self, role: Role, form: Form) -> Argument<'_>;
    fn boxed(&self) -> Box<dyn Data>;
    fn filled(&self, value: f64) -> Box<dyn Data>;
    fn numbers(&self) -> ArrayD<Exact>;
    /// The numbers of `output`, which has this element type.
    fn numbers_of(&self, output: Output) -> Result<ArrayD<Exact>>;
}

impl<T: Number, D: Dimension + 'static> Data for Array<T, D> {
    fn r#type(&self, role: Role, form: Form) -> Type {
        let size = |&size: &usize| if form.is_dynamic { DYNAMIC } else { size };
        match role {
            Role::Scalar => scalar::<T>(),
            _ if form.is_memref => memref::<T>(self.shape().iter().map(size)),
            _ => tensor::<T>(self.shape().iter().map(size)),
        }
    }

    fn argument(&mut self, role: Role, form: Form) -> Argument<'_> {
        match role {
            Role::Output if form.is_memref => self.into(),
            _ => (&*self).into(),
        }
    }

    fn boxed(&self) -> Box<dyn Data> {
        Box::new(self.clone())
    }

    fn filled(&self, value: f64) -> Box<dyn Data> {
        Box::new(self.mapv(|_| T::of(value)))
    }

    fn numbers(&self) -> ArrayD<Exact> {
        self.mapv(T::exact).into_dyn()
    }

    fn numbers_of(&self, output: Output) -> Result<ArrayD<Exact>> {
        Ok(output.into_array::<T, IxDyn>()?.numbers())
    }
}

/// Whole numbers from `range`. Each call has its own, which are the same in each run of a test.
pub fn random<T: Number, S: IntoDimension>(shape: S, range: Range<i64>) -> Array<T, S::Dim> {
    thread_local!(static SOURCE: std::cell::RefCell<fastrand::Rng> = fastrand::Rng::with_seed(15).into());
    SOURCE.with_borrow_mut(|source| {
        Array::from_shape_simple_fn(shape.into_dimension(), || {
            T::from_exact(Exact::Integer(source.i64(range.clone()).into()))
        })
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub is_memref: bool,
    pub is_dynamic: bool,
}
