//! Arrays whose element type is known only at run time.

use super::npy::{self, Stored};
use crate::native::with_native;
use crate::{Argument, Output, Result};
use ndarray::ArrayD;
use std::io::{self, Write};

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
