//! A value of the IR, as a term for each element.

use super::unsupported;
use opsmith_builder::Result;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Constant;
use opsmith_builder::model::logic::{Logic, Sort, Term};
use opsmith_builder::model::meaning::Scalar;
use std::rc::Rc;

/// The most elements of one tensor.
const MOST_ELEMENTS: usize = 1 << 16;

/// The type of an element.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    /// That of each part.
    pub sort: Sort,
    pub is_complex: bool,
}

impl Kind {
    pub fn of(of: TypeRef) -> Result<Self> {
        let complex_part = of.element_type().complex_part();
        let part = complex_part.unwrap_or(of.element_type());
        let sort = match (part.integer_bits(), part.element()) {
            _ if of.is_any_memref() => return unsupported(format!("`{of}` is memory")),
            _ if of.is_vector() && of.to_string().contains('[') => {
                return unsupported(format!("`{of}` has no fixed length"));
            }
            (Some(bits @ 1..=u128::BITS), _) if complex_part.is_none() => Sort::Bits(bits),
            (None, Some(element)) if element.is_float() => Sort::Float(element),
            _ => return unsupported(format!("`{of}` has no known meaning")),
        };
        Ok(Self {
            sort,
            is_complex: complex_part.is_some(),
        })
    }

    /// `number` as one part.
    pub fn constant(self, logic: &Logic, number: Constant) -> Term<'_> {
        match (self.sort, number) {
            (Sort::Float(element), Constant::Float(value)) => logic.float(value, element),
            (Sort::Float(element), Constant::Integer(value)) => logic.float(value as f64, element),
            (sort, Constant::Integer(value)) => logic.integer(value, sort.bits()),
            (sort, Constant::Float(value)) => logic.integer(value as i128, sort.bits()),
        }
    }

    pub fn poison(self, logic: &Logic) -> Scalar<'_> {
        let zero = self.constant(logic, Constant::Integer(0));
        Scalar {
            imaginary: self.is_complex.then_some(zero),
            poison: logic.truth(true),
            ..Scalar::new(zero)
        }
    }
}

/// A scalar has no dimensions. The elements are in row-major order.
#[derive(Clone)]
pub struct Array<'l> {
    pub shape: Vec<usize>,
    pub elements: Rc<Vec<Scalar<'l>>>,
}

impl<'l> Array<'l> {
    pub fn scalar(element: Scalar<'l>) -> Self {
        Self {
            shape: Vec::new(),
            elements: Rc::new(vec![element]),
        }
    }

    pub fn index(logic: &'l Logic, index: usize) -> Self {
        Self::scalar(Scalar::new(logic.integer(index as i128, usize::BITS)))
    }

    /// Every position in `shape`, in order.
    pub fn positions(shape: &[usize]) -> Result<impl Iterator<Item = Vec<usize>>> {
        let count = shape.iter().copied().fold(1, usize::saturating_mul);
        if count > MOST_ELEMENTS {
            return unsupported(format!(
                "the shape {shape:?} has more than {MOST_ELEMENTS} points"
            ));
        }
        Ok((0..count).map(move |mut rest| {
            let mut position = vec![0; shape.len()];
            for (index, size) in position.iter_mut().zip(shape).rev() {
                (*index, rest) = (rest % size, rest / size);
            }
            position
        }))
    }

    pub fn new(
        shape: &[usize],
        mut element: impl FnMut(&[usize]) -> Result<Scalar<'l>>,
    ) -> Result<Self> {
        let elements = Self::positions(shape)?.map(|position| element(&position));
        Ok(Self {
            shape: shape.to_vec(),
            elements: Rc::new(elements.collect::<Result<_>>()?),
        })
    }

    /// The only element of a scalar.
    pub fn only(&self) -> Scalar<'l> {
        self.elements[0]
    }

    /// The number that a scalar is, as a size or a bound must be.
    pub fn known(&self) -> Result<i128> {
        let only = self.only();
        let value = only
            .value
            .as_signed()
            .filter(|_| only.poison.as_truth() == Some(false));
        value.map_or_else(
            || unsupported("a size, or the bound of a loop, depends on the arguments"),
            Ok,
        )
    }

    /// Where `position` is among the elements, if it is in range.
    pub fn offset(&self, position: impl IntoIterator<Item = i128>) -> Option<usize> {
        let step = |offset: usize, (index, &size): (i128, &usize)| {
            Some(offset * size + usize::try_from(index).ok().filter(|&it| it < size)?)
        };
        position.into_iter().zip(&self.shape).try_fold(0, step)
    }

    /// It if `test` holds, and else `other`.
    pub fn or_else(&self, test: Term<'l>, other: &Self) -> Result<Self> {
        if self.shape != other.shape {
            return unsupported("a shape depends on the arguments");
        }
        let elements = self
            .elements
            .iter()
            .zip(other.elements.iter())
            .map(|(own, &other)| own.or_else(test, other));
        Ok(Self {
            shape: self.shape.clone(),
            elements: Rc::new(elements.collect()),
        })
    }
}
