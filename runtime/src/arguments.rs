//! A wrong rank or element type should be a compile error. These traits tell rustc which arrays fit an operand, of an op's
//! `run` and of a shipped function alike.

use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension, Ix1};

/// An argument as one of two kinds of reference.
#[doc(hidden)]
pub enum Lent<A, S> {
    Array(A),
    Slice(S),
}

/// Seals [`Input`] and [`Destination`], since no other crate can name it.
pub trait Sealed {}

impl<A: ?Sized> Sealed for &A {}
impl<A: ?Sized> Sealed for &mut A {}
impl<T, D> Sealed for ArrayView<'_, T, D> {}
impl<T, D> Sealed for ArrayViewMut<'_, T, D> {}

/// What an op takes for an input with the elements `T` and the dimensions `D`: a view, or a reference
/// to any array. For one dimension, a reference to a slice, a `Vec` or a Rust array will do too.
#[diagnostic::on_unimplemented(
    message = "this input needs an array of `{T}` with the dimensions `{D}`",
    label = "this has another element type or rank, or is not a borrowed array",
    note = "pass `&array` or a view; for one dimension, a slice or `&vec` will do too"
)]
pub trait Input<T, D>: Sealed {
    #[doc(hidden)]
    fn lend(&self) -> Lent<&ArrayRef<T, D>, &[T]>;
}

/// What an op takes for an output with the elements `T` and the dimensions `D`: a mutable view, or
/// a mutable reference to what an [`Input`] can refer to.
#[diagnostic::on_unimplemented(
    message = "this output needs a mutable array of `{T}` with the dimensions `{D}`",
    label = "this has another element type or rank, or is not a mutably borrowed array",
    note = "pass `&mut array` or a mutable view; for one dimension, a mutable slice or `&mut vec` will do too"
)]
pub trait Destination<T, D>: Sealed {
    #[doc(hidden)]
    fn lend(&mut self) -> Lent<&mut ArrayRef<T, D>, &mut [T]>;
}

macro_rules! inputs {
    ($([$($generics:tt)*] $of:ty, $rank:ty, $form:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, $($generics)*> Input<T, $rank> for $of {
            #[inline]
            fn lend(&self) -> Lent<&ArrayRef<T, $rank>, &[T]> {
                Lent::$form(&**self)
            }
        }
    )*};
}

inputs! {
    [D: Dimension, S: Data<Elem = T>] &ArrayBase<S, D, T>, D, Array;
    [D: Dimension] ArrayView<'_, T, D>, D, Array;
    [D: Dimension] &ArrayRef<T, D>, D, Array;
    [] &[T], Ix1, Slice;
    [] &Vec<T>, Ix1, Slice;
    [const N: usize] &[T; N], Ix1, Slice;
}

macro_rules! destinations {
    ($([$($generics:tt)*] $of:ty, $rank:ty, $form:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, $($generics)*> Destination<T, $rank> for $of {
            #[inline]
            fn lend(&mut self) -> Lent<&mut ArrayRef<T, $rank>, &mut [T]> {
                Lent::$form(&mut **self)
            }
        }
    )*};
}

destinations! {
    [D: Dimension, S: DataMut<Elem = T>] &mut ArrayBase<S, D, T>, D, Array;
    [D: Dimension] ArrayViewMut<'_, T, D>, D, Array;
    [D: Dimension] &mut ArrayRef<T, D>, D, Array;
    [] &mut [T], Ix1, Slice;
    [] &mut Vec<T>, Ix1, Slice;
    [const N: usize] &mut [T; N], Ix1, Slice;
}
