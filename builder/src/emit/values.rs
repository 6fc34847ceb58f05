//! What a rule can give as a replacement.

use super::{Call, Operand};
use crate::ir::{Builder, Op, TypeRef, Value};
use crate::{Error, ErrorKind, Result, Values};
use opsmith_model::shapes_can_be_equal;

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
impl<'f> IntoValues<'f> for Op<'f> {
    fn into_values(self, _: &Builder<'f>, _: &[TypeRef<'f>]) -> Result<Values<'f>> {
        Ok(self.results().collect())
    }
}

/// `None` declines.
impl<'f, T: IntoValues<'f>> IntoValues<'f> for Option<T> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        self.map_or_else(decline, |some| some.into_values(builder, expected))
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
    let expected = expected.get(values.len()..).unwrap_or_default();
    values.extend(item.into_values(builder, expected)?);
    Ok(())
}

impl<'f, T: IntoValues<'f>> IntoValues<'f> for Vec<T> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        let mut values = Values::new();
        for item in self {
            append(&mut values, item, builder, expected)?;
        }
        Ok(values)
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

/// On the right side of a rule, leaves the op as it is and goes on to the next rule.
///
/// # Errors
///
/// Always, with a [`declining`](Error::declining) error of the kind `Rewrite`.
pub fn decline<T>() -> Result<T> {
    Err(Error::new(ErrorKind::Rewrite, "its right side declined").declining())
}

/// What a group of operands or results is in Rust.
pub trait Group<'f>: Sized {
    /// It, if there is the right number of `values`.
    fn from_values(values: &[Value<'f>]) -> Option<Self>;
}

impl<'f> Group<'f> for () {
    fn from_values(values: &[Value<'f>]) -> Option<Self> {
        values.is_empty().then_some(())
    }
}

impl<'f> Group<'f> for Value<'f> {
    #[inline]
    fn from_values(values: &[Self]) -> Option<Self> {
        Group::from_values(values).map(|[only]: [Self; 1]| only)
    }
}

impl<'f> Group<'f> for Option<Value<'f>> {
    fn from_values(values: &[Value<'f>]) -> Option<Self> {
        (values.len() <= 1).then(|| values.first().copied())
    }
}

impl<'f> Group<'f> for Vec<Value<'f>> {
    fn from_values(values: &[Value<'f>]) -> Option<Self> {
        Some(values.to_vec())
    }
}

impl<'f, const N: usize> Group<'f> for [Value<'f>; N] {
    fn from_values(values: &[Value<'f>]) -> Option<Self> {
        values.try_into().ok()
    }
}

/// `values`, with a cast where a tensor differs from the result of `op` only in what is static.
pub(crate) fn fit_results<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    mut values: Values<'f>,
) -> Result<Values<'f>> {
    op.check_replaced_by(values.len())?;
    for (value, result) in values
        .iter_mut()
        .zip(op.results())
        .filter(|(value, result)| value.type_ref() != result.type_ref())
    {
        let (found, wanted) = (value.type_ref(), result.type_ref());
        let sizes_agree = shapes_can_be_equal(&found.shape(), &wanted.shape());
        if !(found.is_tensor()
            && wanted.is_tensor()
            && found.element_type() == wanted.element_type()
            && sizes_agree)
        {
            return Err(op.error(
                ErrorKind::Ir,
                format_args!("gives `{wanted}`, but a `{found}` would replace it"),
            ));
        }
        *value = builder
            .op("tensor.cast")
            .operands(&[*value])
            .value(wanted)?;
    }
    Ok(values)
}
