//! Attributes: the parameters of an op that are fixed when it is emitted.

use crate::{Constant, Element, Function};

/// The type of an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// An integer, a float or a `bool`. `Element::Index` is `usize`. An enum is its `i64`.
    Scalar(Element),
    /// An `isize`: an index that may be negative.
    Offset,
    /// An array of this many integers. `Element::Index` is `usize`.
    Array(Element, usize),
    /// A function of this many arguments: [`UnaryFn`], [`BinaryFn`] or [`TernaryFn`].
    Function(usize),
    /// A [`CastFn`].
    Cast,
}

/// The value of an attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttributeValue {
    /// A number, a `bool` or an enum's discriminant.
    Scalar(Constant),
    /// An array of integers.
    Array(Vec<i128>),
    /// A function or a cast.
    Function(Function),
}

impl AttributeKind {
    /// Whether `value` is one of this type.
    pub fn admits(self, value: &AttributeValue) -> bool {
        let fits = |element: Element, value: &i128| {
            let (least, greatest) = element.range();
            let least = if element == Element::Index { 0 } else { least };
            !element.part().is_float() && (least..=greatest).contains(value)
        };
        match (self, value) {
            (Self::Scalar(element), AttributeValue::Scalar(value)) => match value {
                Constant::Integer(value) => fits(element, value),
                Constant::Float(_) => element.is_float(),
            },
            (Self::Offset, _) => Self::Scalar(Element::I64).admits(value),
            (Self::Array(element, length), AttributeValue::Array(values)) => {
                values.len() == length && values.iter().all(|value| fits(element, value))
            }
            (Self::Function(arity), AttributeValue::Function(function)) => {
                function.arity() == arity && function.keeps_type()
            }
            (Self::Cast, AttributeValue::Function(function)) => function.is_cast(),
            _ => false,
        }
    }
}

impl std::fmt::Display for AttributeKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Scalar(element) => element.fmt(formatter),
            Self::Offset => formatter.write_str("isize"),
            Self::Array(element, length) => write!(formatter, "[{element}; {length}]"),
            Self::Function(1) => formatter.write_str("UnaryFn"),
            Self::Function(2) => formatter.write_str("BinaryFn"),
            Self::Function(_) => formatter.write_str("TernaryFn"),
            Self::Cast => formatter.write_str("CastFn"),
        }
    }
}

impl Function {
    /// Whether it returns the type of its arguments, as a function attribute must.
    fn keeps_type(self) -> bool {
        use Function::*;
        let other = matches!(self, IsNan | IsInfinite | IsFinite | IsNormal | Powi)
            || matches!(self, Complex | Re | Im | Norm | Arg);
        !(other || self.is_comparison() || self.is_cast())
    }
}

macro_rules! integer_values {
    ($($integer:ty)*) => {$(
        impl From<$integer> for AttributeValue {
            fn from(value: $integer) -> Self {
                Self::Scalar(Constant::Integer(value as i128))
            }
        }

        impl<const N: usize> From<[$integer; N]> for AttributeValue {
            fn from(values: [$integer; N]) -> Self {
                Self::Array(values.iter().map(|&value| value as i128).collect())
            }
        }
    )*};
}
integer_values!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl From<f64> for AttributeValue {
    fn from(value: f64) -> Self {
        Self::Scalar(Constant::Float(value))
    }
}

impl From<f32> for AttributeValue {
    fn from(value: f32) -> Self {
        f64::from(value).into()
    }
}

macro_rules! function_kind {
    ($(#[$doc:meta])* $kind:ident: $($variant:ident $(= $function:ident)?),*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "each is the scalar function of the same name")]
        pub enum $kind {
            $($variant,)*
        }

        impl From<$kind> for AttributeValue {
            fn from(kind: $kind) -> Self {
                Self::Function(match kind {
                    $($kind::$variant => function_kind!(@pick $($function)? $variant),)*
                })
            }
        }
    };
    (@pick $first:ident $($other:ident)?) => { Function::$first };
}

function_kind! {
    /// An attribute that picks a function of one scalar.
    UnaryFn: Abs, Ceil, Cos, Erf, Exp, Floor, Ln, Neg, Not, Recip, Round, Rsqrt, Sin, Sqrt, Square, Tanh
}

function_kind! {
    /// An attribute that picks a function of two scalars, or the combiner of a reduction.
    BinaryFn: Add, Sub, Mul, Div, DivUnsigned, Rem, Max, Min, MaxUnsigned, MinUnsigned, Powf, And, Or, Xor
}

function_kind! {
    /// An attribute that picks a function of three scalars.
    TernaryFn: Select, MulAdd, Clamp
}

function_kind! {
    /// An attribute that picks a cast: Rust's `as`, or one of the raw casts of linalg.
    CastFn: As = Cast, RawSigned = RawCastSigned, RawUnsigned = RawCastUnsigned
}
