//! A call leaves its results as raw memory. This checks their types and makes arrays of them.

use super::argument::{Argument, IntoList, List};
use super::spare::{Loan, Spare};
use crate::abi::signature::Parameter;
use ndarray::{Array, Array0, Dimension};
use opsmith_builder::half::{bf16, f16};
use opsmith_builder::model::Element;
use opsmith_builder::num_complex::{Complex32, Complex64};
use opsmith_builder::{Error, ErrorKind, Native, Result};
use opsmith_runtime::process::Buffer;
use std::sync::Arc;

/// One result of a call, whose type is known only at run time.
///
/// When a large one is dropped, its program keeps the memory for the same result of the next call.
pub struct Output {
    parameter: Parameter,
    shape: Vec<usize>,
    buffer: Loan,
}

impl std::fmt::Debug for Output {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Output")
            .field("element", &self.element())
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}

/// A result that the call has just filled. It borrows its description, so to make an array copies nothing.
pub struct Filled<'a> {
    parameter: &'a Parameter,
    shape: &'a [usize],
    buffer: Buffer,
    home: Option<&'a Arc<Spare>>,
}

impl<'a> Filled<'a> {
    /// # Safety
    ///
    /// `buffer` must have the alignment of the parameter's element, and be initialised.
    #[inline]
    pub(super) unsafe fn new(
        parameter: &'a Parameter,
        shape: &'a [usize],
        buffer: Buffer,
        home: Option<&'a Arc<Spare>>,
    ) -> Self {
        if parameter.r#type.element == Element::Bool {
            // SAFETY: The caller vouches for the buffer, and hands it over.
            unsafe { buffer.keep_low_bits() };
        }
        Self {
            parameter,
            shape,
            buffer,
            home,
        }
    }

    fn next(results: &mut impl Iterator<Item = Self>) -> Result<Self> {
        let too_few = || mismatch("the function has too few results".into());
        results.next().ok_or_else(too_few)
    }

    fn into_output(self) -> Output {
        Output {
            parameter: self.parameter.clone(),
            shape: self.shape.into(),
            buffer: Loan::new(self.buffer, self.home),
        }
    }

    fn into_array<T: Native, D: Dimension>(self) -> Result<Array<T, D>> {
        if let Err(problem) = check::<T>(self.parameter, D::NDIM) {
            return Err(mismatch(format!("a result is {problem}")));
        }
        // SAFETY: `T` has the size and alignment of the element, so the layout is that of such a
        // vector. Every element is initialised, and any bits are a value of a type other than `bool`.
        let elements = unsafe { self.buffer.into_vec::<T>() };
        let mut shape = D::zeros(self.shape.len());
        for (axis, &size) in self.shape.iter().enumerate() {
            shape[axis] = size;
        }
        Array::from_shape_vec(shape, elements).map_err(|error| {
            let count = self.shape.iter().copied().fold(1, usize::saturating_mul);
            let problem = format!("a result of {count} elements cannot be an array: {error}");
            mismatch(problem)
        })
    }
}

impl Output {
    /// Its element type. An integer that may have either sign counts as signed.
    pub fn element(&self) -> Element {
        self.parameter.r#type.element
    }

    /// Its sizes. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// It as an array, with no copy.
    ///
    /// # Errors
    ///
    /// If it has another element type or rank.
    pub fn into_array<T: Native, D: Dimension>(self) -> Result<Array<T, D>> {
        let filled = Filled {
            parameter: &self.parameter,
            shape: &self.shape,
            buffer: self.buffer.into_buffer(),
            home: None,
        };
        filled.into_array()
    }
}

pub(super) fn mismatch(message: String) -> Error {
    Error::new(ErrorKind::Argument, message)
}

/// Says what `parameter` is and what was asked for, if the two differ.
fn check<T: Native>(parameter: &Parameter, rank: Option<usize>) -> Result<(), String> {
    let of = &parameter.r#type;
    if !parameter.accepts(T::ELEMENT) {
        return Err(format!("`{of}`, not of `{}`", T::ELEMENT));
    }
    match rank {
        Some(rank) if rank != of.shape.len() => Err(format!("`{of}`, not of rank {rank}")),
        _ => Ok(()),
    }
}

/// What a call can return: an array, a scalar, an [`Output`], a tuple of those, `()`, or a
/// `Vec<Output>`.
pub trait Results: FromOutputs {}

impl<T: FromOutputs> Results for T {}

/// Seals [`Results`], since no other crate can name it.
pub trait FromOutputs: Sized {
    /// How many results it takes, unless any number will do.
    const COUNT: Option<usize> = Some(1);

    /// Says, before the call, what was asked for if the next of `results` is not that.
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String>;

    fn take<'a>(outputs: &mut impl Iterator<Item = Filled<'a>>) -> Result<Self>;

    /// Adds the element type that it asks of each result, or `None` where any will do.
    fn elements(elements: &mut impl Extend<Option<Element>>) {
        elements.extend([None]);
    }
}

impl FromOutputs for Output {
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        results.next();
        Ok(())
    }

    fn take<'a>(outputs: &mut impl Iterator<Item = Filled<'a>>) -> Result<Self> {
        Filled::next(outputs).map(Filled::into_output)
    }
}

impl FromOutputs for Vec<Output> {
    const COUNT: Option<usize> = None;

    fn check<'a>(_: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        Ok(())
    }

    fn take<'a>(outputs: &mut impl Iterator<Item = Filled<'a>>) -> Result<Self> {
        Ok(outputs.map(Filled::into_output).collect())
    }
}

impl<T: Native, D: Dimension> FromOutputs for Array<T, D> {
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        match results.next() {
            Some(result) => check::<T>(result, D::NDIM),
            None => Ok(()),
        }
    }

    fn take<'a>(outputs: &mut impl Iterator<Item = Filled<'a>>) -> Result<Self> {
        Filled::next(outputs)?.into_array()
    }

    fn elements(elements: &mut impl Extend<Option<Element>>) {
        elements.extend([Some(T::ELEMENT)]);
    }
}

macro_rules! scalars {
    ($($native:ty)*) => {$(
        impl FromOutputs for $native {
            fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
                Array0::<Self>::check(results)
            }

            fn take<'a>(outputs: &mut impl Iterator<Item = Filled<'a>>) -> Result<Self> {
                Array0::take(outputs).map(Array0::into_scalar)
            }

            fn elements(elements: &mut impl Extend<Option<Element>>) {
                Array0::<Self>::elements(elements);
            }
        }

        impl From<$native> for Argument<'_> {
            fn from(value: $native) -> Self {
                Self::scalar(value)
            }
        }

        impl<'a> IntoList<'a> for $native {
            fn into_list(self) -> List<'a> {
                smallvec::smallvec![self.into()]
            }
        }
    )*};
}
scalars!(bool i8 i16 i32 i64 u8 u16 u32 u64 usize f16 bf16 f32 f64 Complex32 Complex64);

macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        #[allow(unused_variables, reason = "the empty tuple takes nothing")]
        impl<$($item: FromOutputs),*> FromOutputs for ($($item,)*) {
            const COUNT: Option<usize> = Some(<[&str]>::len(&[$(stringify!($item)),*]));

            fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
                $($item::check(results)?;)*
                Ok(())
            }

            fn take<'a>(outputs: &mut impl Iterator<Item = Filled<'a>>) -> Result<Self> {
                Ok(($($item::take(outputs)?,)*))
            }

            fn elements(elements: &mut impl Extend<Option<Element>>) {
                $($item::elements(elements);)*
            }
        }

        #[allow(non_snake_case, reason = "each item is named after its type")]
        impl<'a, $($item: Into<Argument<'a>>),*> IntoList<'a> for ($($item,)*) {
            fn into_list(self) -> List<'a> {
                let ($($item,)*) = self;
                smallvec::smallvec![$($item.into()),*]
            }
        }
    )*};
}
tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H) (A B C D E F G H I) (A B C D E F G H I J));
