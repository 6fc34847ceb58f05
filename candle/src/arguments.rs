//! Lends tensors as arrays, and turns arrays into tensors, without a copy either way.

use candle_core::{
    CpuStorage, Device, Error, Layout, Result, Shape, Storage, StorageRef, Tensor, Var, WithDType,
    bail,
};
use ndarray::{Array, ArrayView, Dimension, IxDyn, ShapeBuilder};

/// Where a gradient goes.
pub enum Receiver {
    Tensor(Tensor),
    /// That of a plain number is dropped.
    Number,
}

impl Receiver {
    pub(crate) fn tensor(self) -> Option<Tensor> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            Self::Number => None,
        }
    }
}

/// `outcome`, with the names of the function and of the argument in its error.
pub fn blamed<T>(outcome: Result<T>, function: &str, argument: &str) -> Result<T> {
    outcome.map_err(|error| Error::msg(format!("`{function}`, argument `{argument}`: {error}")))
}

/// What stands for a parameter of a shipped function.
pub trait Argument {
    /// What the backward pass holds on to.
    type Kept;

    /// It shares the memory of a tensor.
    fn keep(&self) -> Self::Kept;
}

pub struct KeptTensor(Tensor);

pub struct LentTensor<'a>(StorageRef<'a>, &'a Layout);

macro_rules! tensors {
    ($($of:ty),*) => {$(
        impl Argument for $of {
            type Kept = KeptTensor;

            fn keep(&self) -> KeptTensor {
                KeptTensor(Tensor::clone(self))
            }
        }
    )*};
}
tensors!(Tensor, &Tensor, &&Tensor, &mut Tensor, Var, &Var, &&Var);

impl KeptTensor {
    pub fn lend(&self) -> LentTensor<'_> {
        let (storage, layout) = self.0.storage_and_layout();
        LentTensor(storage, layout)
    }

    /// A function has a gradient for each argument that is a float.
    pub fn receiver(&self) -> Option<Receiver> {
        self.0
            .dtype()
            .is_float()
            .then(|| Receiver::Tensor(self.0.clone()))
    }
}

impl LentTensor<'_> {
    pub fn view<T: WithDType, D: Dimension>(&self) -> Result<ArrayView<'_, T, D>> {
        let Self(storage, layout) = self;
        let Storage::Cpu(storage) = &**storage else {
            bail!("an op of opsmith takes only tensors on the CPU");
        };
        if let Some(rank) = D::NDIM.filter(|&rank| rank != layout.dims().len()) {
            bail!(
                "the op takes a tensor of {rank} dimensions, but this has the shape {:?}",
                layout.dims()
            );
        }
        let elements = storage
            .as_slice()?
            .get(layout.start_offset()..)
            .unwrap_or_default();
        let shape = IxDyn(layout.dims());
        let view = match shape.size() {
            0 => ArrayView::from_shape(shape, elements),
            _ => ArrayView::from_shape(shape.strides(IxDyn(layout.stride())), elements),
        };
        view.and_then(ArrayView::into_dimensionality)
            .map_err(Error::wrap)
    }
}

/// The type of a scalar parameter.
pub trait Number: Copy {
    const IS_FLOAT: bool;
}

macro_rules! numbers {
    ($is_float:literal: $($of:ty)*) => {$(
        impl Number for $of {
            const IS_FLOAT: bool = $is_float;
        }
    )*};
}
numbers!(true: f32 f64);
numbers!(false: bool i8 i16 i32 i64 u8 u16 u32 u64 usize);

#[derive(Clone, Copy)]
pub struct KeptNumber<T>(T);

impl<T: Number> Argument for T {
    type Kept = KeptNumber<T>;

    fn keep(&self) -> KeptNumber<T> {
        KeptNumber(*self)
    }
}

impl<T: Number> KeptNumber<T> {
    pub fn lend(self) -> Self {
        self
    }

    pub fn view(self) -> Result<T> {
        Ok(self.0)
    }

    pub fn receiver(self) -> Option<Receiver> {
        T::IS_FLOAT.then_some(Receiver::Number)
    }
}

/// The elements of `array` in row-major order, which takes no copy for the result of a shipped function.
fn into_parts<T: Copy, D: Dimension>(array: Array<T, D>) -> (Vec<T>, Shape) {
    let (shape, length) = (Shape::from_dims(array.shape()), array.len());
    if !array.is_standard_layout() {
        return (array.iter().copied().collect(), shape);
    }
    let (mut elements, start) = array.into_raw_vec_and_offset();
    elements.drain(..start.unwrap_or(0));
    elements.truncate(length);
    (elements, shape)
}

/// `array` as a custom op gives its result.
pub fn storage<T: WithDType, D: Dimension>(array: Array<T, D>) -> (CpuStorage, Shape) {
    let (elements, shape) = into_parts(array);
    (T::to_cpu_storage_owned(elements), shape)
}

/// What a `_vjp` returns.
pub trait Arrays {
    /// The output, and then the gradients.
    fn into_tensors(self) -> Result<Vec<Tensor>>;
}

/// One array of [`Arrays`].
pub trait Part {
    fn into_tensor(self) -> Result<Tensor>;
}

impl<T: WithDType, D: Dimension> Part for Array<T, D> {
    fn into_tensor(self) -> Result<Tensor> {
        let (elements, shape) = into_parts(self);
        Tensor::from_vec(elements, shape, &Device::Cpu)
    }
}

macro_rules! tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: Part, $($rest: Part),+> Arrays for ($first, $($rest),+) {
            #[allow(non_snake_case, reason = "each part is named as its type")]
            fn into_tensors(self) -> Result<Vec<Tensor>> {
                let ($first, $($rest),+) = self;
                Ok(vec![$first.into_tensor()?, $($rest.into_tensor()?),+])
            }
        }
        tuples!($($rest)+);
    };
}
tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z A2 B2 C2 D2 E2 F2 G2);
