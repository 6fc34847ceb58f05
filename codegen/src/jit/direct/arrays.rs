//! A wrong rank or element type should be a compile error. These traits tell rustc which arrays fit an operand.

use super::borrowed::Borrowed;
use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension};
use ndarray::{Ix0, Ix1, Ix2, Ix3, Ix4, Ix5, Ix6, IxDyn};
use opsmith_builder::Native;

/// Seals [`Input`] and [`Destination`], since no other crate can name it.
pub trait Sealed {}

impl<A: ?Sized> Sealed for &A {}
impl<A: ?Sized> Sealed for &mut A {}
impl<T, D> Sealed for ArrayView<'_, T, D> {}
impl<T, D> Sealed for ArrayViewMut<'_, T, D> {}

/// What `run` takes for an input with the elements `T` and the dimensions `D`: a view, or a reference
/// to any array. For one dimension, a reference to a slice, a `Vec` or a Rust array will do too.
#[diagnostic::on_unimplemented(
    message = "this input needs an array of `{T}` with the dimensions `{D}`",
    label = "this has another element type or rank, or is not a borrowed array",
    note = "pass `&array` or a view; for one dimension, a slice or `&vec` will do too"
)]
pub trait Input<T, D>: Sealed {
    #[doc(hidden)]
    fn borrowed(&self) -> Borrowed<'_>;
}

/// What `run_into` takes for an output with the elements `T` and the dimensions `D`: a mutable view, or
/// a mutable reference to what an [`Input`] can refer to.
#[diagnostic::on_unimplemented(
    message = "this output needs a mutable array of `{T}` with the dimensions `{D}`",
    label = "this has another element type or rank, or is not a mutably borrowed array",
    note = "pass `&mut array` or a mutable view; for one dimension, a mutable slice or `&mut vec` will do too"
)]
pub trait Destination<T, D>: Sealed {
    #[doc(hidden)]
    fn borrowed(&mut self) -> Borrowed<'_>;
}

macro_rules! inputs {
    ($([$($generics:tt)*] $of:ty, $rank:ty, $borrow:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Native, $($generics)*> Input<T, $rank> for $of {
            #[inline]
            fn borrowed(&self) -> Borrowed<'_> {
                Borrowed::$borrow(&**self)
            }
        }
    )*};
}

inputs! {
    [D: Dimension, S: Data<Elem = T>] &ArrayBase<S, D, T>, D, array;
    [D: Dimension] ArrayView<'_, T, D>, D, array;
    [D: Dimension] &ArrayRef<T, D>, D, array;
    [] &[T], Ix1, slice;
    [] &Vec<T>, Ix1, slice;
    [const N: usize] &[T; N], Ix1, slice;
}

macro_rules! destinations {
    ($([$($generics:tt)*] $of:ty, $rank:ty, $borrow:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Native, $($generics)*> Destination<T, $rank> for $of {
            #[inline]
            fn borrowed(&mut self) -> Borrowed<'_> {
                Borrowed::$borrow(&mut **self)
            }
        }
    )*};
}

destinations! {
    [D: Dimension, S: DataMut<Elem = T>] &mut ArrayBase<S, D, T>, D, array_mut;
    [D: Dimension] ArrayViewMut<'_, T, D>, D, array_mut;
    [D: Dimension] &mut ArrayRef<T, D>, D, array_mut;
    [] &mut [T], Ix1, slice_mut;
    [] &mut Vec<T>, Ix1, slice_mut;
    [const N: usize] &mut [T; N], Ix1, slice_mut;
}

/// The dimensions of an operand that has a `[B]` and `N` other sizes.
#[diagnostic::on_unimplemented(
    message = "this operand needs at least {N} dimensions, but it has `{Self}`",
    label = "too few dimensions"
)]
pub trait Batched<const N: usize>: Dimension {
    /// The dimensions of `[B]` alone.
    type Batch: Dimension;
}

impl<const N: usize> Batched<N> for IxDyn {
    type Batch = Self;
}

macro_rules! batched {
    ($($whole:ty: $($others:literal $batch:ty),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl Batched<$others> for $whole {
            type Batch = $batch;
        }
    )*)*};
}

batched! {
    Ix0: 0 Ix0;
    Ix1: 0 Ix1, 1 Ix0;
    Ix2: 0 Ix2, 1 Ix1, 2 Ix0;
    Ix3: 0 Ix3, 1 Ix2, 2 Ix1, 3 Ix0;
    Ix4: 0 Ix4, 1 Ix3, 2 Ix2, 3 Ix1, 4 Ix0;
    Ix5: 0 Ix5, 1 Ix4, 2 Ix3, 3 Ix2, 4 Ix1, 5 Ix0;
    Ix6: 0 Ix6, 1 Ix5, 2 Ix4, 3 Ix3, 4 Ix2, 5 Ix1, 6 Ix0;
}
