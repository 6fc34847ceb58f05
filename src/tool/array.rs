//! Arrays whose element type is known only at run time.

use super::npy::{self, Stored};
use crate::{Argument, Output, Result};
use ndarray::ArrayD;
use std::io::{self, Write};

/// Evaluates `$body` with `$native` as the Rust type of `$element`.
macro_rules! with_native {
    ($element:expr, $native:ident => $body:expr) => {
        with_native! {
            $element, $native, $body,
            Bool: bool, I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64,
            Index: usize, F16: crate::half::f16, BF16: crate::half::bf16, F32: f32, F64: f64,
            Complex32: crate::num_complex::Complex32, Complex64: crate::num_complex::Complex64
        }
    };
    ($element:expr, $native:ident, $body:expr, $($variant:ident: $of:ty),*) => {
        match $element {
            $(crate::model::Element::$variant => {
                type $native = $of;
                $body
            })*
        }
    };
}
pub(super) use with_native;

pub type Array = Box<dyn AnyArray>;

pub trait AnyArray {
    /// A mutable view, which suits any argument.
    fn argument(&mut self) -> Argument<'_>;
    fn duplicate(&self) -> Array;
    fn save(&self, stream: &mut dyn Write) -> io::Result<()>;
    fn print(&self, stream: &mut dyn Write) -> io::Result<()>;
}

impl<T: Stored> AnyArray for ArrayD<T> {
    fn argument(&mut self) -> Argument<'_> {
        self.into()
    }

    fn duplicate(&self) -> Array {
        Box::new(self.clone())
    }

    fn save(&self, stream: &mut dyn Write) -> io::Result<()> {
        npy::write(self, stream)
    }

    fn print(&self, stream: &mut dyn Write) -> io::Result<()> {
        // The alternate form leaves out no element.
        writeln!(stream, "{self:#}")
    }
}

pub fn from_output(output: Output) -> Result<Array> {
    with_native!(output.element(), T => Ok(Box::new(output.into_array::<T, ndarray::IxDyn>()?)))
}
