//! NumPy's `.npy` files.

use crate::check::memory;
use crate::check::values::{Data, Sample, downcast};
use crate::half::{bf16, f16};
use crate::model::Element;
use crate::native::with_native;
use crate::num_complex::{Complex32, Complex64};
use crate::{Native, Parameter};
use ndarray::{ArrayD, Order};
use ndarray_npy::npy::header::{Header, Layout};
use ndarray_npy::{ReadableElement, WritableElement};
use py_literal::Value;
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

/// The elements that are converted at a time, so that no array is copied whole.
const CHUNK: usize = 1 << 16;

/// A plain array's header has two. A few more let an error name a type of records.
const MOST_BRACKETS: usize = 8;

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
stored! { bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, Complex32, Complex64 }
stored! {
    f16 as u16: f16::from_bits, f16::to_bits;
    bf16 as f32: bf16::from_f32, bf16::to_f32;
    usize as i64: |index| index as usize, |index| index as i64;
}

/// NumPy's code and name for the type in which `element` travels.
fn dtype(element: Element) -> (&'static str, &'static str) {
    match element {
        Element::Bool => ("b1", "bool"),
        Element::I8 => ("i1", "int8"),
        Element::I16 => ("i2", "int16"),
        Element::I32 => ("i4", "int32"),
        Element::I64 | Element::Index => ("i8", "int64"),
        Element::U8 => ("u1", "uint8"),
        Element::U16 => ("u2", "uint16"),
        Element::U32 => ("u4", "uint32"),
        Element::U64 => ("u8", "uint64"),
        Element::F16 => ("f2", "float16"),
        Element::F32 | Element::BF16 => ("f4", "float32"),
        Element::F64 => ("f8", "float64"),
        Element::Complex32 => ("c8", "complex64"),
        Element::Complex64 => ("c16", "complex128"),
    }
}

/// Reads the array at `path`, which must fit `parameter`, into row-major order.
pub fn read(path: &Path, parameter: &Parameter) -> Result<Data, Box<dyn Error>> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read: {error}"))?;
    let mut data = &bytes[..];
    let header = header(&mut data)
        .map_err(|error| format!("not a .npy file, as `numpy.save` writes: {error}"))?;
    let descriptor = header.type_descriptor.as_string();
    let (order, code) = descriptor
        .and_then(|descriptor| descriptor.split_at_checked(1))
        .unwrap_or_default();
    let expected = &parameter.r#type;
    let candidates = || Element::all().filter(|&element| dtype(element).0 == code);
    let fits = expected.shape.len() == header.shape.len()
        && (expected.shape.iter().zip(&header.shape))
            .all(|(expected, &size)| expected.unwrap_or(size) == size);
    let Some(element) = candidates().find(|&element| fits && parameter.accepts(element)) else {
        let found = candidates().next().map_or_else(
            || header.type_descriptor.to_string(),
            |element| dtype(element).1.to_owned(),
        );
        return Err(format!(
            "expected `{expected}` (NumPy's {}), but the file holds {found} of shape {:?}",
            dtype(expected.element).1,
            header.shape
        )
        .into());
    };
    with_native!(element, T => Ok(Box::new(elements::<T>(&header, order, data)?)))
}

/// Takes the header off `data`. The reader allocates the length that a header claims, and takes
/// exponential time on its brackets.
fn header(data: &mut &[u8]) -> Result<Header, Box<dyn Error>> {
    let text = match **data {
        [0x93, _, _, _, _, _, 1, _, low, high, ref rest @ ..]
        | [0x93, _, _, _, _, _, _, _, low, high, 0, 0, ref rest @ ..] => {
            &rest[..rest.len().min(u16::from_le_bytes([low, high]).into())]
        }
        _ => return Err("it does not start with a header".into()),
    };
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > MOST_BRACKETS {
        return Err("its header is not that of a plain array".into());
    }
    Ok(Header::from_reader(data)?)
}

fn elements<T: Stored>(
    header: &Header,
    order: &str,
    data: &[u8],
) -> Result<ArrayD<T>, Box<dyn Error>> {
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
    let order = if width == 1 { "|" } else { order };
    let descriptor = Value::String(format!("{order}{}", dtype(T::Carrier::ELEMENT).0));
    let layout = if header.layout.is_fortran() {
        Order::ColumnMajor
    } else {
        Order::RowMajor
    };
    let array = memory::array::<T, Box<dyn Error>>(&header.shape, layout, |elements| {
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
    let order = match size_of::<T>() {
        1 => '|',
        _ if cfg!(target_endian = "big") => '>',
        _ => '<',
    };
    let header = Header {
        type_descriptor: Value::String(format!("{order}{}", dtype(T::ELEMENT).0)),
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
