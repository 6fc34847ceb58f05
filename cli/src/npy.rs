//! Reads the arguments of `run` from NumPy's `.npy` files, and writes its results as such.

mod header;

use header::{Dtype, Header};
use ndarray::{ArrayD, Order};
use opsmith_builder::half::{bf16, f16};
use opsmith_builder::model::Element;
use opsmith_builder::num_complex::Complex;
use opsmith_builder::with_native;
use opsmith_check::memory;
use opsmith_check::values::{Data, Sample, downcast};
use opsmith_codegen::Parameter;
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

/// The elements that are converted at a time, so that no array is copied whole.
const CHUNK: usize = 1 << 16;

/// An element type that files can hold.
trait Stored: Sample {
    /// The bytes that it takes there.
    const WIDTH: usize;

    /// From that many bytes, in this machine's order.
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
}

macro_rules! stored {
    ($($native:ty),*) => {
        stored!($($native as $native: std::convert::identity, std::convert::identity;)*);
    };
    ($($native:ty as $carrier:ty: $from:expr, $to:expr;)*) => {$(
        impl Stored for $native {
            const WIDTH: usize = size_of::<$carrier>();

            fn read(bytes: &[u8]) -> Self {
                $from(<$carrier>::from_ne_bytes(bytes.try_into().expect("it has the width")))
            }

            fn write(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&<$carrier>::to_ne_bytes($to(self)));
            }
        }
    )*};
}
stored! { i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64 }
stored! {
    bool as u8: |byte| byte != 0, u8::from;
    bf16 as f32: bf16::from_f32, bf16::to_f32;
    usize as i64: |index| index as usize, |index| index as i64;
}

impl<Part: Stored> Stored for Complex<Part>
where
    Self: Sample,
{
    const WIDTH: usize = 2 * Part::WIDTH;

    fn read(bytes: &[u8]) -> Self {
        let (re, im) = bytes.split_at(Part::WIDTH);
        Complex::new(Part::read(re), Part::read(im))
    }

    fn write(self, bytes: &mut [u8]) {
        let (re, im) = bytes.split_at_mut(Part::WIDTH);
        self.re.write(re);
        self.im.write(im);
    }
}

/// Reads the array at `path`, which must fit `parameter`, into row-major order.
pub fn read(path: &Path, parameter: &Parameter) -> Result<Data, Box<dyn Error>> {
    let mut bytes = std::fs::read(path).map_err(|error| format!("cannot read: {error}"))?;
    let (header, start) = Header::read(&bytes)
        .map_err(|error| format!("not a .npy file, as `numpy.save` writes: {error}"))?;
    let expected = &parameter.r#type;
    let candidates = || Element::all().filter(|&element| header.dtype() == Ok(Dtype::of(element)));
    let fits = expected.shape.len() == header.shape.len()
        && (expected.shape.iter().zip(&header.shape))
            .all(|(expected, &size)| expected.unwrap_or(size) == size);
    let Some(element) = candidates().find(|&element| fits && parameter.accepts(element)) else {
        let found = header
            .dtype()
            .map_or_else(|other| other, |dtype| dtype.name);
        let (name, shape) = (Dtype::of(expected.element).name, header.shape.as_slice());
        return Err(format!(
            "expected `{expected}` (NumPy's {name}), but the file holds {found} of shape {shape:?}"
        )
        .into());
    };
    with_native!(element, T => Ok(Box::new(elements::<T>(&header, &mut bytes[start..])?)))
}

fn elements<T: Stored>(header: &Header, data: &mut [u8]) -> Result<ArrayD<T>, Box<dyn Error>> {
    let (shape, length) = (&header.shape, data.len());
    if shape.iter().copied().fold(T::WIDTH, usize::saturating_mul) != length {
        return Err(format!(
            "the header claims the shape {shape:?}, which does not match the {length} bytes of data"
        )
        .into());
    }
    if header.is_swapped() {
        let parts = if T::ELEMENT.is_complex() { 2 } else { 1 };
        for number in data.chunks_exact_mut(T::WIDTH / parts) {
            number.reverse();
        }
    }
    memory::array(shape, Order::RowMajor, |elements| {
        if header.is_fortran {
            let starts = (0..length / T::WIDTH).map(|each| column_major(shape, each) * T::WIDTH);
            elements.extend(starts.map(|start| T::read(&data[start..][..T::WIDTH])));
        } else {
            elements.extend(data.chunks_exact(T::WIDTH).map(T::read));
        }
        Ok(())
    })
}

/// Where Fortran's order has the element that row-major order has at `position`.
fn column_major(shape: &[usize], mut position: usize) -> usize {
    let mut place = 0;
    for size in shape.iter().rev() {
        place = place * size + position % size;
        position /= size;
    }
    place
}

pub fn save(data: &Data, stream: &mut dyn Write) -> io::Result<()> {
    header::write(Dtype::of(data.element()), data.sizes(), stream)?;
    with_native!(data.element(), T => write::<T>(downcast(data), stream))
}

fn write<T: Stored>(array: &ArrayD<T>, stream: &mut dyn Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    for chunk in array.as_slice().expect("it is row-major").chunks(CHUNK) {
        bytes.resize(chunk.len() * T::WIDTH, 0);
        for (element, place) in chunk.iter().zip(bytes.chunks_exact_mut(T::WIDTH)) {
            element.write(place);
        }
        stream.write_all(&bytes)?;
    }
    Ok(())
}
