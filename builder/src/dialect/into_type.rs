//! What a constructor takes for a type.

use super::DialectType;
use crate::ir::{Builder, TypeRef};
use crate::{Error, Result};
use opsmith_model::Type;

/// A type for a constructor: a plain [`Type`], a [`TypeRef`], MLIR's text, or a dialect's own.
pub trait IntoType<'f>: 'f {
    /// Makes it.
    ///
    /// # Errors
    ///
    /// If MLIR has no such type.
    fn into_type(self, builder: &Builder<'f>) -> Result<TypeRef<'f>>;
}

impl<'f> IntoType<'f> for Type {
    fn into_type(self, builder: &Builder<'f>) -> Result<TypeRef<'f>> {
        builder.type_ref(&self)
    }
}

impl<'f> IntoType<'f> for TypeRef<'f> {
    fn into_type(self, _: &Builder<'f>) -> Result<TypeRef<'f>> {
        Ok(self)
    }
}

impl<'f> IntoType<'f> for &'static str {
    fn into_type(self, builder: &Builder<'f>) -> Result<TypeRef<'f>> {
        builder.parse_type(self)
    }
}

impl<'f, T: DialectType<'f> + 'f> IntoType<'f> for T {
    fn into_type(self, builder: &Builder<'f>) -> Result<TypeRef<'f>> {
        self.write(builder)?
            .as_type()
            .ok_or_else(|| Error::ir("this is an attribute, not a type"))
    }
}
