//! The element type of an argument is known only at run time, so these arrays can hold any.

use crate::memory;
use ndarray::{ArrayD, Dimension, IxDyn};
use opsmith_builder::half::{bf16, f16};
use opsmith_builder::model::Element;
use opsmith_builder::num_complex::{Complex32, Complex64};
use opsmith_builder::with_native;
use opsmith_builder::{Native, Result};
use opsmith_codegen::{Argument, Output};
use std::any::Any;
use std::fmt::Display;

/// An element in the widest form of its kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    /// An integer of any width, or a `bool`.
    Integer(i64),
    /// A real or a complex number.
    Float(Complex64),
}

impl Number {
    /// Its real part.
    pub fn real(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float.re,
        }
    }
}

/// An element type that can be drawn at random and compared.
pub trait Sample: Native + Display {
    /// Whichever of the two numbers is of its kind, wrapped or rounded to fit.
    fn new(integer: i64, float: Complex64) -> Self;
    /// It in the widest form of its kind.
    fn number(self) -> Number;
}

macro_rules! samples {
    ($($($native:ty),+: |$integer:pat_param, $float:pat_param| $new:expr, |$own:ident| $number:expr;)*) => {$(
        samples!(@each [$($native),+] |$integer, $float| $new, |$own| $number);
    )*};
    (@each [$($native:ty),+] |$integer:pat_param, $float:pat_param| $new:expr, |$own:ident| $number:expr) => {$(
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion, reason = "it serves several types")]
        impl Sample for $native {
            fn new($integer: i64, $float: Complex64) -> Self {
                $new
            }

            fn number(self) -> Number {
                let $own = self;
                $number
            }
        }
    )+};
}
samples! {
    bool: |integer, _| integer % 2 != 0, |own| Number::Integer(own.into());
    i8, i16, i32, i64, u8, u16, u32, u64, usize: |integer, _| integer as Self, |own| Number::Integer(own as i64);
    f32, f64: |_, float| float.re as Self, |own| Number::Float(f64::from(own).into());
    f16, bf16: |_, float| Self::from_f64(float.re), |own| Number::Float(own.to_f64().into());
    Complex32, Complex64: |_, float| Self { re: float.re as _, im: float.im as _ }, |own| Number::Float(Complex64::new(own.re.into(), own.im.into()));
}

/// A row-major `ArrayD` of some element type.
pub type Data = Box<dyn Numbers>;

/// What an array can do whatever its element type. A position counts elements in row-major order.
pub trait Numbers: Any + Display {
    /// Its element type.
    fn element(&self) -> Element;
    /// Its shape.
    fn sizes(&self) -> &[usize];
    /// All its elements.
    fn numbers(&self) -> Box<dyn Iterator<Item = Number> + '_>;
    /// How many elements it has.
    fn count(&self) -> usize;
    /// The element at `position`.
    fn get(&self, position: usize) -> Number;
    /// Changes the element at `position`.
    fn set(&mut self, position: usize, number: Number);
    /// The index and the text of an element.
    fn show(&self, position: usize) -> Option<(Vec<usize>, String)>;
    /// It as an argument that a call may write.
    fn argument(&mut self) -> Argument<'_>;
    /// A copy, if there is memory for one.
    fn duplicate(&self) -> Result<Data>;
    /// Takes the elements of `original`, which is a duplicate of it.
    fn restore(&mut self, original: &Data);
}

impl<T: Sample> Numbers for ArrayD<T> {
    fn element(&self) -> Element {
        T::ELEMENT
    }

    fn sizes(&self) -> &[usize] {
        self.shape()
    }

    fn numbers(&self) -> Box<dyn Iterator<Item = Number> + '_> {
        Box::new(self.iter().map(|element| element.number()))
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn get(&self, position: usize) -> Number {
        self.as_slice().expect("it is row-major")[position].number()
    }

    fn set(&mut self, position: usize, number: Number) {
        self.as_slice_mut().expect("it is row-major")[position] = match number {
            Number::Integer(integer) => <T as Sample>::new(integer, 0.0.into()),
            Number::Float(float) => <T as Sample>::new(0, float),
        };
    }

    fn show(&self, position: usize) -> Option<(Vec<usize>, String)> {
        let (index, element) = self.indexed_iter().nth(position)?;
        Some((index.slice().into(), element.to_string()))
    }

    fn argument(&mut self) -> Argument<'_> {
        self.into()
    }

    fn duplicate(&self) -> Result<Data> {
        let copy = memory::collect(self.shape(), self.iter().copied())?;
        Ok(Box::new(copy))
    }

    fn restore(&mut self, original: &Data) {
        self.assign(downcast::<T>(original));
    }
}

/// `data`, whose elements must be `T`s.
pub fn downcast<T: Sample>(data: &Data) -> &ArrayD<T> {
    let any: &dyn Any = &**data;
    any.downcast_ref().expect("it has that element")
}

/// A copy of each, if there is memory for them.
pub fn duplicates(all: &[Data]) -> Result<Vec<Data>> {
    all.iter().map(|data| data.duplicate()).collect()
}

/// Those of `all` that are at `positions`, which ascend.
pub fn picked(all: Vec<Data>, positions: &[usize]) -> Vec<Data> {
    let is_picked = |(position, _): &(usize, Data)| positions.binary_search(position).is_ok();
    let picked = all.into_iter().enumerate().filter(is_picked);
    picked.map(|(_, data)| data).collect()
}

/// The result of a call as an array, with no copy.
pub fn from_output(output: Output) -> Result<Data> {
    with_native!(output.element(), T => Ok(Box::new(output.into_array::<T, IxDyn>()?)))
}
