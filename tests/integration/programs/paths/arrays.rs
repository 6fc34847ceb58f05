//! A program's data as `ndarray` arrays, for calls and for `.npy` files.

use crate::programs::tree::{Data, Element};
use ndarray_npy::write_npy;
use opsmith::ndarray::ArrayD;
use opsmith::{Argument, Output, Result};
use std::path::Path;

/// A float that is not whole matches no right answer.
pub fn whole(float: f32) -> i64 {
    match float.fract() == 0.0 {
        true => float as i64,
        false => i64::MIN,
    }
}

macro_rules! arrays {
    ($($element:ident: $native:ty, $to_native:expr, $to_number:expr;)*) => {
        pub enum Array {
            $($element(ArrayD<$native>)),*
        }

        impl Array {
            pub fn new(element: Element, data: &Data) -> Self {
                let sizes = Vec::from_iter(data.sizes.iter().map(|&size| size as usize));
                let numbers = data.numbers.iter().copied();
                match element {$(
                    Element::$element => {
                        let elements = numbers.map($to_native).collect();
                        Self::$element(ArrayD::from_shape_vec(sizes, elements).unwrap())
                    }
                )*}
            }

            pub fn of_output(element: Element, output: Output) -> Result<Self> {
                match element {
                    $(Element::$element => output.into_array().map(Self::$element)),*
                }
            }

            pub fn argument(&mut self) -> Argument<'_> {
                match self {
                    $(Self::$element(array) => array.into()),*
                }
            }

            pub fn data(&self) -> Data {
                match self {$(
                    Self::$element(array) => Data {
                        sizes: array.shape().iter().map(|&size| size as i64).collect(),
                        numbers: array.iter().copied().map($to_number).collect(),
                    }
                ),*}
            }
        }
    };
}

arrays! {
    I1: bool, |number| number != 0, |truth| -i64::from(truth);
    I8: i8, |number| number as i8, i64::from;
    I16: i16, |number| number as i16, i64::from;
    I32: i32, |number| number as i32, i64::from;
    I64: i64, i64::from, i64::from;
    Index: usize, |number| number as usize, |index| index as i64;
    F32: f32, |number| number as f32, whole;
}

impl Array {
    pub fn save(&self, path: &Path) {
        match self {
            Self::I1(array) => write_npy(path, array),
            Self::I8(array) => write_npy(path, array),
            Self::I16(array) => write_npy(path, array),
            Self::I32(array) => write_npy(path, array),
            Self::I64(array) => write_npy(path, array),
            Self::Index(array) => write_npy(path, &array.mapv(|index| index as u64)),
            Self::F32(array) => write_npy(path, array),
        }
        .unwrap();
    }
}
