//! The results of a call, and their conversion to arrays.

use crate::Parameter;
use ndarray::{Array, Dimension, IxDyn};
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
            unsafe { std::slice::from_raw_parts_mut(buffer.pointer(), buffer.bytes()) }
                .iter_mut()
                .for_each(|byte| *byte &= 1);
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
        check::<T>(&self.parameter, D::NDIM).map_err(|asked| {
            mismatch(format!(
                "a result is `{}`, not {asked}",
                self.parameter.r#type
            ))
        })?;
        let (buffer, count) = (
            std::mem::ManuallyDrop::new(self.buffer),
            self.shape
                .iter()
                .fold(1, |count: usize, &size| count.saturating_mul(size)),
        );
        let length = buffer.bytes() / size_of::<T>();
        // SAFETY: `T` has the size and alignment of the element, so the layout is that of such a
        // vector. Every element is initialised, and any bits are a value of a type other than `bool`.
        let elements = unsafe { Vec::from_raw_parts(buffer.pointer().cast::<T>(), length, length) };
        let array = Array::from_shape_vec(IxDyn(&self.shape), elements)
            .and_then(Array::into_dimensionality);
        array.map_err(|error| {
            mismatch(format!(
                "a result of {count} elements cannot be an array: {error}"
            ))
        })
    }
}

pub(super) fn mismatch(message: String) -> Error {
    Error::new(ErrorKind::Argument, message)
}

fn check<T: Native>(parameter: &Parameter, rank: Option<usize>) -> Result<(), String> {
    match rank {
        _ if !parameter.accepts(T::ELEMENT) => Err(format!("of `{}`", T::ELEMENT)),
        Some(rank) if rank != parameter.r#type.shape.len() => Err(format!("of rank {rank}")),
        _ => Ok(()),
    }
}

/// What a call can return: an array, a scalar, an [`Output`], a tuple of those, `()`, or a
/// `Vec<Output>`.
pub trait Results: Sized {
    /// How many results it takes, unless any number will do.
    #[doc(hidden)]
    const COUNT: Option<usize> = Some(1);

    /// Says, before the call, what was asked for if the next of `results` is not that.
    #[doc(hidden)]
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String>;

    #[doc(hidden)]
    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self>;
}

impl Results for Output {
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        results.next();
        Ok(())
    }

    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
        outputs
            .next()
            .ok_or_else(|| mismatch("the function has too few results".into()))
    }
}

impl Results for Vec<Output> {
    const COUNT: Option<usize> = None;

    fn check<'a>(_: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        Ok(())
    }

    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
        Ok(outputs.collect())
    }
}

impl<T: Native, D: Dimension> Results for Array<T, D> {
    fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
        results.next().map_or(Ok(()), |result| {
            check::<T>(result, D::NDIM).map_err(|asked| format!("`{}`, not {asked}", result.r#type))
        })
    }

    fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
        Output::take(outputs)?.into_array()
    }
}

macro_rules! scalars {
    ($($native:ty)*) => {$(
        impl Results for $native {
            fn check<'a>(results: &mut impl Iterator<Item = &'a Parameter>) -> Result<(), String> {
                ndarray::Array0::<Self>::check(results)
            }

            fn take(outputs: &mut impl Iterator<Item = Output>) -> Result<Self> {
                ndarray::Array0::take(outputs).map(ndarray::Array0::into_scalar)
            }
        }

        impl From<$native> for super::Argument<'_> {
            fn from(value: $native) -> Self {
                Self::scalar(value)
            }
        }

        impl<'a> super::Arguments<'a> for $native {
            fn into_list(self) -> super::argument::List<'a> {
                smallvec::smallvec![self.into()]
            }
        }
    )*};
}
scalars!(bool i8 i16 i32 i64 u8 u16 u32 u64 usize f16 bf16 f32 f64 Complex32 Complex64);

macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        #[allow(unused_variables, reason = "the empty tuple takes nothing")]
        impl<$($item: Results),*> Results for ($($item,)*) {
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
        impl<'a, $($item: Into<super::Argument<'a>>),*> super::Arguments<'a> for ($($item,)*) {
            fn into_list(self) -> super::argument::List<'a> {
                let ($($item,)*) = self;
                smallvec::smallvec![$($item.into()),*]
            }
        }
    )*};
}
tuples!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H) (A B C D E F G H I) (A B C D E F G H I J));
