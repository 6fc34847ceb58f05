//! A call leaves its results as raw memory. This checks their types and makes arrays of them.

use super::argument::{Argument, IntoList, List};
use crate::abi::signature::Parameter;
use ndarray::{Array, Array0, Dimension, IxDyn};
use opsmith_builder::half::{bf16, f16};
use opsmith_builder::model::Element;
use opsmith_builder::num_complex::{Complex32, Complex64};
use opsmith_builder::{Error, ErrorKind, Native, Result};
use opsmith_runtime::process::Buffer;

/// One result of a call, whose type is known only at run time.
pub struct Output {
    parameter: Parameter,
    shape: Vec<usize>,
    buffer: Buffer,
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

impl Output {
    /// # Safety
    ///
    /// `buffer` must have the alignment of the parameter's element, and be initialised.
    pub(super) unsafe fn new(parameter: Parameter, shape: Vec<usize>, buffer: Buffer) -> Self {
        if parameter.r#type.element == Element::Bool {
            // SAFETY: The bytes are initialised. Compiled code defines only the low bit of each.
            let bytes = unsafe { std::slice::from_raw_parts_mut(buffer.pointer(), buffer.bytes()) };
            for byte in bytes {
                *byte &= 1;
            }
        }
        Self {
            parameter,
            shape,
            buffer,
        }
    }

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
        if let Err(problem) = check::<T>(&self.parameter, D::NDIM) {
            return Err(mismatch(format!("a result is {problem}")));
        }
        let buffer = std::mem::ManuallyDrop::new(self.buffer);
        let length = buffer.bytes() / size_of::<T>();
        // SAFETY: `T` has the size and alignment of the element, so the layout is that of such a
        // vector. Every element is initialised, and any bits are a value of a type other than `bool`.
        let elements = unsafe { Vec::from_raw_parts(buffer.pointer().cast::<T>(), length, length) };
        let array = Array::from_shape_vec(IxDyn(&self.shape), elements)
            .and_then(Array::into_dimensionality);
        array.map_err(|error| {
            let count = self.shape.iter().copied().fold(1, usize::saturating_mul);
            let problem = format!("a result of {count} elements cannot be an array: {error}");
            mismatch(problem)
        })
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

    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self>;
}

impl FromOutputs for Output {
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        results.next();
        Ok(())
    }

    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
        let too_few = || mismatch("the function has too few results".into());
        outputs.next().ok_or_else(too_few)
    }
}

impl FromOutputs for Vec<Output> {
    const COUNT: Option<usize> = None;

    fn check<'a>(_: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        Ok(())
    }

    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
        Ok(outputs.collect())
    }
}

impl<T: Native, D: Dimension> FromOutputs for Array<T, D> {
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        match results.next() {
            Some(result) => check::<T>(result, D::NDIM),
            None => Ok(()),
        }
    }

    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
        Output::take(outputs)?.into_array()
    }
}

macro_rules! scalars {
    ($($native:ty)*) => {$(
        impl FromOutputs for $native {
            fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
                Array0::<Self>::check(results)
            }

            fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
                Array0::take(outputs).map(Array0::into_scalar)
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

            fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
                Ok(($($item::take(outputs)?,)*))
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
