//! NumPy's `.npy` files.

mod header;

use header::{Dtype, Header, NATIVE_ORDER};
use ndarray::ArrayD;
use ndarray_npy::npy::header::{Header as NewHeader, Layout};
use ndarray_npy::{ReadableElement, WritableElement};
use opsmith_builder::Native;
use opsmith_builder::half::{bf16, f16};
use opsmith_builder::model::Element;
use opsmith_builder::num_complex::{Complex32, Complex64};
use opsmith_builder::with_native;
use opsmith_check::memory;
use opsmith_check::values::{Data, Sample, downcast};
use opsmith_codegen::Parameter;
use py_literal::Value;
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

/// The elements that are converted at a time, so that no array is copied whole.
const CHUNK: usize = 1 << 16;

/// An element type that files can hold.
trait Stored: Sample {
    /// The type that is read and written in its place.
    type Carrier: Native + ReadableElement + WritableElement;

    fn from_carrier(carrier: Self::Carrier) -> Self;
    fn to_carrier(self) -> Self::Carrier;
}

macro_rules! stored {
    ($($native:ty),*) => {
        stored!($($native as $native: std::convert::identity, std::convert::identity;)*);
    };
    ($($native:ty as $carrier:ty: $from:expr, $to:expr;)*) => {$(
        impl Stored for $native {
            type Carrier = $carrier;

            fn from_carrier(carrier: $carrier) -> Self {
                $from(carrier)
            }

            fn to_carrier(self) -> $carrier {
                $to(self)
            }
        }
    )*};
}
stored! { i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, Complex32, Complex64 }
stored! {
    bool as u8: |byte| byte != 0, u8::from;
    f16 as u16: f16::from_bits, f16::to_bits;
    bf16 as f32: bf16::from_f32, bf16::to_f32;
    usize as i64: |index| index as usize, |index| index as i64;
}

/// Reads the array at `path`, which must fit `parameter`, into row-major order.
pub fn read(path: &Path, parameter: &Parameter) -> Result<Data, Box<dyn Error>> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read: {error}"))?;
    let mut data = &bytes[..];
    let header = Header::take(&mut data)
        .map_err(|error| format!("not a .npy file, as `numpy.save` writes: {error}"))?;
    let expected = &parameter.r#type;
    let candidates = || Element::all().filter(|&element| header.dtype() == Ok(Dtype::of(element)));
    let fits = expected.shape.len() == header.shape.len()
        && (expected.shape.iter().zip(&header.shape))
            .all(|(expected, &size)| expected.unwrap_or(size) == size);
    let Some(element) = candidates().find(|&element| fits && parameter.accepts(element)) else {
        let found = header
            .dtype()
            .map_or_else(Value::to_string, |dtype| dtype.name.into());
        return Err(format!(
            "expected `{expected}` (NumPy's {}), but the file holds {found} of shape {:?}",
            Dtype::of(expected.element).name,
            header.shape
        )
        .into());
    };
    with_native!(element, T => Ok(Box::new(elements::<T>(&header, data)?)))
}

/// The usual spelling of the type in which `T` travels.
fn descriptor<T: Native>(byte_order: char) -> Value {
    let byte_order = if size_of::<T>() == 1 { '|' } else { byte_order };
    Value::String(format!("{byte_order}{}", Dtype::of(T::ELEMENT).code))
}

fn elements<T: Stored>(header: &Header, data: &[u8]) -> Result<ArrayD<T>, Box<dyn Error>> {
    let width = size_of::<T::Carrier>();
    let claimed = (header.shape.iter()).fold(width, |bytes, &size| bytes.saturating_mul(size));
    if claimed != data.len() {
        return Err(format!(
            "the header claims the shape {:?}, which does not match the {} bytes of data",
            header.shape,
            data.len()
        )
        .into());
    }
    let descriptor = descriptor::<T::Carrier>(header.byte_order());
    let array = memory::array::<T, Box<dyn Error>>(&header.shape, header.order, |elements| {
        for chunk in data.chunks(CHUNK * width) {
            let carriers =
                T::Carrier::read_to_end_exact_vec(chunk, &descriptor, chunk.len() / width)?;
            elements.extend(carriers.into_iter().map(T::from_carrier));
        }
        Ok(())
    })?;
    if array.is_standard_layout() {
        return Ok(array);
    }
    Ok(memory::collect(&header.shape, array.iter().copied())?)
}

pub fn save(data: &Data, stream: &mut dyn Write) -> io::Result<()> {
    with_native!(data.element(), T => write::<T>(downcast(data), stream))
}

fn write<T: Stored>(array: &ArrayD<T>, stream: &mut dyn Write) -> io::Result<()> {
    let header = NewHeader {
        type_descriptor: descriptor::<T>(NATIVE_ORDER),
        layout: Layout::Standard,
        shape: array.shape().to_vec(),
    };
    header.write(&mut *stream).map_err(io::Error::other)?;
    let array = array.as_standard_layout();
    for chunk in array.as_slice().unwrap_or_default().chunks(CHUNK) {
        let carriers: Vec<_> = chunk.iter().map(|element| element.to_carrier()).collect();
        T::Carrier::write_slice(&carriers, &mut *stream).map_err(io::Error::other)?;
    }
    Ok(())
}
