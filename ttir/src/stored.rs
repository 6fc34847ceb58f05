//! How TTIR stores numbers, so that rules see only `i64`, `usize` and `Constant`.

use derive_more::{From, Into};
use opsmith_builder::dialect::{Property, wire};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::Constant;
use opsmith_builder::{Builder, Error, ErrorKind, Result};

macro_rules! stored {
    ($($(#[$doc:meta])* $name:ident($plain:ty): |$found:ident| $read:expr,
        |$value:ident, $f:ident| $write:expr;)*) => {$(
        $(#[$doc])*
        #[derive(From, Into)]
        pub struct $name($plain);

        impl<'f> Property<'f> for $name {
            fn read($found: Attribute<'f>) -> Option<Self> {
                $read.map(Self)
            }

            fn write(self, $f: &Builder<'f>) -> Result<Attribute<'f>> {
                let $value = self.0;
                $write
            }
        }
    )*};
}

stored! {
    /// `1 : i32`
    I32(i64): |found| i64::read(found), |value, f| narrow::<i32>(value)?.write(f);
    /// `1 : si32`
    Si32(i64): |found| i64::read(found), |value, f| typed(f, narrow::<i32>(value)?, "si32");
    /// `1 : ui32`
    Ui32(i64): |found| i64::read(found), |value, f| typed(f, narrow::<u32>(value)?, "ui32");
    /// `1 : si64`
    Si64(i64): |found| i64::read(found), |value, f| typed(f, value, "si64");
    /// `[1 : i32, 2 : i32]`
    List32(Vec<i64>): |found| found.as_integers(), |items, f| wire::List32(all(items)?).write(f);
    /// `array<i32: 1, 2>`
    Array32(Vec<i64>): |found| found.as_integers(), |items, f| all(items)?.write(f);
    /// `array<i32: 1, 2>`, with no negative item.
    Shape32(Vec<usize>): |found| Vec::read(found), |items, f| all(items)?.write(f);
    /// `array<i32: 1, 2>`, or one `i32` that stands for all items.
    Window(Vec<i64>): |found| found.as_integers().or_else(|| Some(vec![i64::read(found)?])),
        |items, f| match items[..] {
            [only] => I32(only).write(f),
            _ => Array32(items).write(f),
        };
    /// `1.0 : f32` or `1 : i32`
    Scalar32(Constant): |found| found.scalar_element().and(found.as_constant()),
        |number, f| match number {
            Constant::Float(float) => (float as f32).write(f),
            Constant::Integer(whole) => narrow::<i32>(whole)?.write(f),
        };
}

fn typed<'f>(f: &Builder<'f>, value: impl Into<i128>, of: &str) -> Result<Attribute<'f>> {
    f.number_attribute(Constant::Integer(value.into()), f.parse_type(of)?)
}

fn narrow<T: TryFrom<i128>>(value: impl TryInto<i128>) -> Result<T> {
    let narrowed = value.try_into().ok().and_then(|wide| wide.try_into().ok());
    narrowed.ok_or_else(|| Error::new(ErrorKind::Emission, "TTIR has only 32 bits for this number"))
}

fn all(items: Vec<impl TryInto<i128>>) -> Result<Vec<i32>> {
    items.into_iter().map(narrow).collect()
}
