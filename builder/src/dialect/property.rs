//! Rust values as attributes and types.

use super::{Parametric, wire};
use crate::Result;
use crate::ir::{Attribute, Builder, TypeRef};
use opsmith_model::{Constant, Element};

/// A Rust type that an attribute of an op can have.
pub trait Property<'f>: Sized {
    /// The type of a number, which custom syntax leaves out.
    const ELEMENT: Option<Element> = None;

    /// The cases of an enum, as custom syntax writes them. [`read`](Self::read) gets one as a string.
    const KEYWORDS: &'static [&'static str] = &[];

    /// The value that `attribute` holds, if it is of this type.
    fn read(attribute: Attribute<'f>) -> Option<Self>;

    /// It as an attribute.
    ///
    /// # Errors
    ///
    /// If MLIR has no such attribute.
    fn write(self, builder: &Builder<'f>) -> Result<Attribute<'f>>;

    /// Its text in custom syntax, where that is shorter than the attribute's.
    fn short_text(&self) -> Option<String> {
        None
    }
}

/// A type that a dialect declares. As a [`Property`] it is an attribute that holds the type.
pub trait DialectType<'f>: Property<'f> {
    /// How it is registered.
    const PARAMETRIC: &'static Parametric;

    /// Its parameters, if `of` is this type.
    fn of(of: TypeRef<'f>) -> Option<Self> {
        Self::read(of.as_attribute())
    }
}

macro_rules! integers {
    ($($native:ty: $element:ident),*) => {$(
        impl<'f> Property<'f> for $native {
            const ELEMENT: Option<Element> = Some(Element::$element);

            fn read(attribute: Attribute<'f>) -> Option<Self> {
                let (value, element) = attribute.as_integer().zip(attribute.scalar_element().filter(|&it| it != Element::Bool))?;
                // MLIR's integers have no sign, so at its own width an unsigned type takes the bits.
                if element == Element::$element.with_sign(true) && Element::$element.is_unsigned() { Some(value as Self) } else { value.try_into().ok() }
            }

            fn write(self, builder: &Builder<'f>) -> Result<Attribute<'f>> {
                builder.number_attribute(Constant::Integer(self as i128), builder.element_type(Element::$element))
            }
        }
    )*};
}
integers!(i8: I8, i16: I16, i32: I32, i64: I64, isize: I64, u8: U8, u16: U16, u32: U32, u64: U64, usize: I64);

macro_rules! floats {
    ($($native:ty: $element:ident),*) => {$(
        impl<'f> Property<'f> for $native {
            const ELEMENT: Option<Element> = Some(Element::$element);

            fn read(attribute: Attribute<'f>) -> Option<Self> {
                match attribute.scalar_element().and(attribute.as_constant())? {
                    Constant::Float(value) => Some(value as Self),
                    Constant::Integer(_) => None,
                }
            }

            fn write(self, builder: &Builder<'f>) -> Result<Attribute<'f>> {
                builder.number_attribute(Constant::Float(self.into()), builder.element_type(Element::$element))
            }
        }
    )*};
}
floats!(f32: F32, f64: F64);

macro_rules! properties {
    ($($native:ty: |$attribute:ident| $read:expr, |$value:ident, $builder:ident| $write:expr $(, |$shown:ident| $text:expr)?;)*) => {$(
        impl<'f> Property<'f> for $native {
            fn read($attribute: Attribute<'f>) -> Option<Self> {
                $read
            }

            fn write(self, $builder: &Builder<'f>) -> Result<Attribute<'f>> {
                let $value = self;
                $write
            }

            $(fn short_text(&self) -> Option<String> {
                let $shown = self;
                Some($text)
            })?
        }
    )*};
}

properties! {
    bool: |found| (found.scalar_element()? == Element::Bool).then(|| found.as_integer() != Some(0)),
        |value, builder| builder.number_attribute(Constant::Integer(value.into()), builder.element_type(Element::Bool));
    String: |found| found.as_text().filter(|_| !found.is_symbol()).map(Into::into), |value, builder| Ok(builder.string_attribute(&value));
    Attribute<'f>: |found| Some(found), |value, _builder| Ok(value);
    TypeRef<'f>: |found| found.as_type(), |value, builder| Ok(builder.type_attribute(value));
    Vec<i64>: |found| found.as_integers(), |items, builder| Ok(builder.i64_array_attribute(&items)), |items| format!("{items:?}");
    Vec<i32>: |found| narrow(found), |items, builder| Ok(builder.i32_array_attribute(&items)), |items| format!("{items:?}");
    Vec<usize>: |found| narrow(found), |items, builder| items.into_iter().map(|item| item as i64).collect::<Vec<_>>().write(builder), |items| format!("{items:?}");
    Vec<f64>: |found| read_list(found), |items, builder| write_list(items, builder);
    Vec<bool>: |found| read_list(found), |items, builder| write_list(items, builder);
    Vec<String>: |found| read_list(found), |items, builder| write_list(items, builder);
    Vec<Attribute<'f>>: |found| read_list(found), |items, builder| write_list(items, builder);
    Vec<TypeRef<'f>>: |found| read_list(found), |items, builder| write_list(items, builder);
    wire::Flag: |found| found.is_unit().then_some(Self(true)), |_set, builder| Ok(builder.unit_attribute());
    wire::Symbol: |found| found.as_text().filter(|_| found.is_symbol()).map(|name| Self(name.into())), |name, builder| Ok(builder.symbol_attribute(&name.0));
    wire::Index: |found| i64::read(found).map(Self), |value, builder| builder.number_attribute(Constant::Integer(value.0.into()), builder.element_type(Element::Index));
    wire::List64: |found| found.as_integers().map(Self), |items, builder| write_list(items.0, builder), |items| format!("{:?}", items.0);
    wire::List32: |found| narrow(found).map(Self), |items, builder| write_list(items.0, builder), |items| format!("{:?}", items.0);
    wire::Elements64: |found| found.as_integers().map(Self), |items, builder| write_elements(&items.0, builder);
    wire::Groups: |found| read_list(found).map(Self), |groups, builder| write_list(groups.0.into_iter().map(wire::List64).collect(), builder), |groups| format!("{:?}", groups.0);
}

impl<'f, T, const N: usize> Property<'f> for [T; N]
where
    Vec<T>: Property<'f>,
    T: Clone,
{
    fn read(attribute: Attribute<'f>) -> Option<Self> {
        Vec::read(attribute)?.try_into().ok()
    }

    fn write(self, builder: &Builder<'f>) -> Result<Attribute<'f>> {
        Vec::from(self).write(builder)
    }

    fn short_text(&self) -> Option<String> {
        self.to_vec().short_text()
    }
}

fn narrow<T: TryFrom<i64>>(attribute: Attribute) -> Option<Vec<T>> {
    let items = attribute.as_integers()?.into_iter();
    items.map(|item| item.try_into().ok()).collect()
}

fn write_elements<'f>(items: &[i64], builder: &Builder<'f>) -> Result<Attribute<'f>> {
    let of = builder.tensor_type([items.len()], builder.element_type(Element::I64), None)?;
    let numbers = items.iter().map(|&item| Constant::Integer(item.into()));
    builder.dense_attribute(&Vec::from_iter(numbers).into(), of)
}

fn read_list<'f, T: Property<'f>>(attribute: Attribute<'f>) -> Option<Vec<T>> {
    attribute.as_list()?.into_iter().map(T::read).collect()
}

fn write_list<'f, T: Property<'f>>(items: Vec<T>, builder: &Builder<'f>) -> Result<Attribute<'f>> {
    let items = items.into_iter().map(|item| item.write(builder));
    Ok(builder.list_attribute(&items.collect::<Result<Vec<_>>>()?))
}

/// An attribute for a constructor: one that exists, or MLIR's text of one.
#[derive(Debug)]
pub enum AttributeSource<'f> {
    /// It exists.
    Attribute(Attribute<'f>),
    /// It is parsed when the op is emitted.
    Text(String),
}

impl<'f> From<Attribute<'f>> for AttributeSource<'f> {
    fn from(attribute: Attribute<'f>) -> Self {
        Self::Attribute(attribute)
    }
}

impl From<&str> for AttributeSource<'_> {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

properties! {
    AttributeSource<'f>: |found| Some(found.into()), |source, builder| match source {
        AttributeSource::Attribute(attribute) => Ok(attribute),
        AttributeSource::Text(text) => builder.parse_attribute(&text),
    };
}
