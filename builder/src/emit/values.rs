//! What a rule can give as a replacement.

use super::{Call, Operand};
use crate::ir::{Builder, TypeRef, Value};
use crate::{Result, Values};

/// Values, or ops that give them. A rule's right side is one of these.
#[diagnostic::on_unimplemented(
    message = "a rule cannot replace an op with `{Self}`",
    note = "give a value, an op, an array, `Vec` or tuple of those, `erase()`, or an `Option` or `Result` of any of them"
)]
pub trait IntoValues<'f> {
    /// Emits what is needed. `expected` has the types to use where nothing else implies one.
    ///
    /// # Errors
    ///
    /// If an op does not fit its operands.
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>>;
}

impl<'f> IntoValues<'f> for Value<'f> {
    fn into_values(self, _: &Builder<'f>, _: &[TypeRef<'f>]) -> Result<Values<'f>> {
        Ok(smallvec::smallvec![self])
    }
}

impl<'f> IntoValues<'f> for Operand<'f> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        match self {
            Self::Op(build) => build(builder, expected),
            other => other
                .emit(builder, expected.first().copied())?
                .into_values(builder, expected),
        }
    }
}

/// An op on memrefs has no results.
impl<'f> IntoValues<'f> for Call<'f> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        let outputs = self.emit_as(builder, expected, true)?.into_iter();
        Ok(outputs
            .filter(|output| !output.type_ref().is_memref() || !builder.is_in_rule())
            .collect())
    }
}

/// The results of an op that has been built.
impl<'f> IntoValues<'f> for crate::Op<'f> {
    fn into_values(self, _: &Builder<'f>, _: &[TypeRef<'f>]) -> Result<Values<'f>> {
        Ok(self.results().collect())
    }
}

/// `None` declines.
impl<'f, T: IntoValues<'f>> IntoValues<'f> for Option<T> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        self.map_or_else(crate::rewrite::decline, |some| {
            some.into_values(builder, expected)
        })
    }
}

impl<'f, T: IntoValues<'f>> IntoValues<'f> for Result<T> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        self?.into_values(builder, expected)
    }
}

fn append<'f>(
    values: &mut Values<'f>,
    item: impl IntoValues<'f>,
    builder: &Builder<'f>,
    expected: &[TypeRef<'f>],
) -> Result<()> {
    item.into_values(builder, expected.get(values.len()..).unwrap_or_default())
        .map(|more| values.extend(more))
}

impl<'f, T: IntoValues<'f>> IntoValues<'f> for Vec<T> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        let mut values = Values::new();
        self.into_iter()
            .try_for_each(|item| append(&mut values, item, builder, expected))
            .map(|()| values)
    }
}

impl<'f, T: IntoValues<'f>, const N: usize> IntoValues<'f> for [T; N] {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        Vec::from(self).into_values(builder, expected)
    }
}

macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        #[allow(non_snake_case, unused, reason = "each item is named after its type, and `()` has none")]
        impl<'f, $($item: IntoValues<'f>),*> IntoValues<'f> for ($($item,)*) {
            fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
                let (($($item,)*), mut values) = (self, Values::new());
                $(append(&mut values, $item, builder, expected)?;)*
                Ok(values)
            }
        }
    )*};
}
tuples!(() (A B) (A B C) (A B C D));
