//! Rust's scalar types as element types, and the types of operands.

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};
use opsmith_model::{Container, Element, Type};

/// Stands for a dynamic size, MLIR's `?`, in [`tensor`] and [`memref`].
pub const DYNAMIC: usize = usize::MAX;

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that is an element type. It has the layout that compiled code gives that element,
/// and zero bytes are a value of it.
pub trait Native: sealed::Sealed + Copy + Default + Send + Sync + 'static {
    /// The element type that it is.
    const ELEMENT: Element;
}

macro_rules! natives {
    ($($native:ty: $element:ident),*) => {$(
        impl sealed::Sealed for $native {}

        impl Native for $native {
            const ELEMENT: Element = Element::$element;
        }
    )*};
}

natives! {
    bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64, usize: Index,
    f16: F16, bf16: BF16, f32: F32, f64: F64, Complex32: Complex32, Complex64: Complex64
}

fn typed<T: Native>(container: Container, shape: impl IntoIterator<Item = usize>) -> Type {
    let shape = shape
        .into_iter()
        .map(|size| (size != DYNAMIC).then_some(size))
        .collect();
    Type {
        container,
        element: T::ELEMENT,
        shape,
    }
}

/// The type of a tensor of `T`. A size may be [`DYNAMIC`].
pub fn tensor<T: Native>(shape: impl IntoIterator<Item = usize>) -> Type {
    typed::<T>(Container::Tensor, shape)
}

/// The type of a row-major buffer of `T`. A size may be [`DYNAMIC`].
pub fn memref<T: Native>(shape: impl IntoIterator<Item = usize>) -> Type {
    typed::<T>(Container::MemRef, shape)
}

/// The type of one `T`.
pub fn scalar<T: Native>() -> Type {
    typed::<T>(Container::Scalar, [])
}
