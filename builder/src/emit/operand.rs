//! What ops take as operands.

use super::{Call, IntoValues};
use crate::ir::{Builder, TypeRef, Value};
use crate::{Error, ErrorKind, Native, Result, Values};
use half::{bf16, f16};
use opsmith_model::{Constant, Element};

/// Builds an op once there is a builder. It gets the types that its results are expected to have.
pub type Deferred<'f> = Box<dyn FnOnce(&Builder<'f>, &[TypeRef<'f>]) -> Result<Values<'f>> + 'f>;

/// What an op takes for an operand: a value, a Rust number, or another op.
pub enum Operand<'f> {
    /// A value of the IR.
    Value(Value<'f>),
    /// A number, and its type in Rust. It takes the type that its place implies, if there is one.
    Number(Constant, Element),
    /// An op with one result, which is emitted first.
    Op(Deferred<'f>),
}

impl<'f> Operand<'f> {
    /// An operand that is emitted when its user is.
    pub fn deferred(op: impl IntoValues<'f> + 'f) -> Self {
        Self::Op(Box::new(|builder, expected| {
            op.into_values(builder, expected)
        }))
    }

    /// Emits it, if it is not a value yet. A number or an op takes the `implied` type if it needs one.
    ///
    /// # Errors
    ///
    /// If the op fails or has several results, or the type has no such constant.
    pub fn emit(self, builder: &Builder<'f>, implied: Option<TypeRef<'f>>) -> Result<Value<'f>> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Number(number, native) => {
                let of = implied.unwrap_or_else(|| builder.element_type(native));
                let fits = |element: Element| match number {
                    Constant::Integer(whole) => {
                        element.part().is_float()
                            || (element, whole) == (Element::Bool, -1)
                            || [element, element.with_sign(false)]
                                .iter()
                                .any(|&reading| Constant::of(whole, reading) == number)
                    }
                    Constant::Float(_) => element.part().is_float(),
                };
                let fits_width = || match (number, of.integer_bits()) {
                    (Constant::Integer(whole), Some(bits @ 1..128)) => {
                        whole >> bits == 0 || whole >> (bits - 1) == -1
                    }
                    _ => true,
                };
                if of.element().map_or_else(fits_width, fits)
                    && let Ok(made) = builder.constant(number, of)
                {
                    return Ok(made);
                }
                let problem = format!("`{of}` has no constant for this `{native}`");
                let error = Error::new(ErrorKind::Emission, problem).declining();
                Err(error.at(builder.location().place()))
            }
            Self::Op(build) => match build(&builder.for_operand(), implied.as_slice())?[..] {
                [value] => Ok(value),
                _ => Err(Error::new(
                    ErrorKind::Emission,
                    "an op that is an operand needs exactly one result; emit it first, and pass one",
                )),
            },
        }
    }
}

impl<'f> From<Value<'f>> for Operand<'f> {
    fn from(value: Value<'f>) -> Self {
        Self::Value(value)
    }
}

impl<'f> From<Call<'f>> for Operand<'f> {
    fn from(call: Call<'f>) -> Self {
        Self::deferred(call)
    }
}

macro_rules! numbers {
    ($kind:ident: $($native:ty)*) => {$(
        impl From<$native> for Operand<'_> {
            fn from(number: $native) -> Self {
                Self::Number(Constant::$kind(number.into()), <$native>::ELEMENT)
            }
        }
    )*};
}
numbers!(Integer: bool i8 i16 i32 i64 u8 u16 u32 u64);
numbers!(Float: f16 bf16 f32 f64);

/// It is an `index`, unless its place implies another type.
impl From<usize> for Operand<'_> {
    fn from(number: usize) -> Self {
        Self::Number(Constant::Integer(number as i128), Element::Index)
    }
}

impl From<Constant> for Operand<'_> {
    fn from(number: Constant) -> Self {
        match number {
            Constant::Float(_) => Self::Number(number, Element::F64),
            Constant::Integer(_) => Self::Number(number, Element::I64),
        }
    }
}

/// Any number of operands: values in an array, a slice or a `Vec`, or a tuple that mixes values,
/// numbers and ops. `()` is none.
pub trait Operands<'f> {
    /// Gives each to `take`.
    fn each(self, take: impl FnMut(Operand<'f>));
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<'f, $($generics)*> Operands<'f> for $list {
            fn each(self, take: impl FnMut(Operand<'f>)) {
                self.iter().copied().map(Operand::Value).for_each(take);
            }
        }
    )*};
}
lists!([const N: usize] [Value<'f>; N], [] &[Value<'f>], [] Vec<Value<'f>>, [] Values<'f>);

impl<'f> Operands<'f> for Vec<Operand<'f>> {
    fn each(self, take: impl FnMut(Operand<'f>)) {
        self.into_iter().for_each(take);
    }
}

impl<'f> Operands<'f> for () {
    fn each(self, _: impl FnMut(Operand<'f>)) {}
}

macro_rules! mixed {
    ($(($($item:ident)*))*) => {$(
        #[allow(non_snake_case, reason = "each item is named after its type")]
        impl<'f, $($item: Into<Operand<'f>>),*> Operands<'f> for ($($item,)*) {
            fn each(self, mut take: impl FnMut(Operand<'f>)) {
                let ($($item,)*) = self;
                $(take($item.into());)*
            }
        }
    )*};
}
mixed!((A) (A B) (A B C) (A B C D) (A B C D E));
