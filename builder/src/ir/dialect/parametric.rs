//! The types and attributes that a dialect declares.

use crate::error::catch_panic;
use crate::ir::{Attribute, Builder, ffi};
use crate::{Error, Result};
use mlir_sys::*;
use std::ffi::c_void;
use std::ptr;

unsafe extern "C" {
    fn opsmithAddParametric(
        dialect: MlirDialect,
        name: MlirStringRef,
        parametric: *const c_void,
        is_type: bool,
        is_enum: bool,
    );
    fn opsmithMakeParametric(
        dialect: MlirDialect,
        name: MlirStringRef,
        is_type: bool,
        parameters: MlirAttribute,
    ) -> MlirAttribute;
    fn opsmithParameters(
        attribute: MlirAttribute,
        dialect: &mut MlirStringRef,
        name: &mut MlirStringRef,
    ) -> MlirAttribute;
}

/// A type or an attribute of a dialect. It has a list of attributes as its parameters.
#[derive(Debug)]
pub struct Parametric {
    /// The name of its dialect.
    pub dialect: &'static str,
    /// Its name within the dialect.
    pub name: &'static str,
    /// Whether it is a type, and not an attribute.
    pub is_type: bool,
    /// Whether its one parameter is a keyword.
    pub is_enum: bool,
    /// Whether it takes these parameters.
    pub admits: for<'f> fn(&[Attribute<'f>]) -> bool,
}

impl Parametric {
    /// # Safety
    ///
    /// `dialect` must be a live, declared dialect with no such part yet.
    pub(super) unsafe fn add_to(&'static self, dialect: MlirDialect) {
        let (name, data) = (ffi::string(self.name), ptr::from_ref(self).cast());
        // SAFETY: The caller vouches for the dialect, and the name and the data are static.
        unsafe { opsmithAddParametric(dialect, name, data, self.is_type, self.is_enum) }
    }

    /// The printer of an enum takes its parameter for a string, whatever `admits` claims.
    pub(super) fn takes(&self, parameters: &[Attribute]) -> bool {
        let is_keyword =
            matches!(parameters, [only] if only.as_text().is_some() && !only.is_symbol());
        (is_keyword || !self.is_enum) && catch_panic(|| (self.admits)(parameters)) == Ok(true)
    }

    /// The parameters of `attribute`, if it is this attribute or holds this type.
    pub fn parameters<'f>(&self, attribute: Attribute<'f>) -> Option<Vec<Attribute<'f>>> {
        let (mut dialect, mut name) = (ffi::string(""), ffi::string(""));
        // SAFETY: The attribute is live.
        let parameters = unsafe { opsmithParameters(attribute.raw, &mut dialect, &mut name) };
        // SAFETY: The context owns the names.
        let names = unsafe { [ffi::bytes(dialect), ffi::bytes(name)] };
        let is_same = names == [self.dialect, self.name].map(str::as_bytes)
            && attribute.as_type().is_some() == self.is_type;
        Attribute::optional(parameters)
            .filter(|_| is_same)?
            .as_list()
    }

    /// This attribute, or one that holds this type. Its dialect must be registered.
    pub(crate) fn make<'f>(
        &self,
        builder: &Builder<'f>,
        parameters: &[Attribute<'f>],
    ) -> Result<Attribute<'f>> {
        let (context, Self { dialect, name, .. }) = (builder.context(), self);
        let listed = context.dialect_hooks(dialect).map(|it| it.parametrics());
        let is_listed = listed.into_iter().flatten().any(|&it| ptr::eq(it, self));
        match context.dialect(dialect) {
            Some(dialect) if is_listed && self.takes(parameters) => {
                let (name, list) = (ffi::string(name), builder.list_attribute(parameters));
                // SAFETY: The dialect is a declared one that has this definition, which takes the parameters.
                let raw = unsafe { opsmithMakeParametric(dialect, name, self.is_type, list.raw) };
                Ok(Attribute::wrap(raw))
            }
            _ => Err(Error::ir(format!(
                "{parameters:?} are not the parameters of `{dialect}.{name}`"
            ))),
        }
    }
}
