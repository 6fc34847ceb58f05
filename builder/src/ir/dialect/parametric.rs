//! The types and attributes that a dialect declares.

use super::callbacks::run_in;
use super::{Parser, Printer, Reported};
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
    /// How its parameters are checked and written.
    pub parameters: &'static dyn ParameterHooks,
}

/// How the parameters of a type or an attribute behave. The builder can make only types and attributes.
pub trait ParameterHooks: std::fmt::Debug + Sync {
    /// # Errors
    ///
    /// If these cannot be its parameters.
    fn verify(&self, parameters: &[Attribute]) -> Result<(), String>;
    /// # Errors
    ///
    /// If the text does not fit.
    fn parse<'f>(
        &self,
        builder: &Builder<'f>,
        parser: &mut Parser<'f>,
    ) -> Result<Vec<Attribute<'f>>, Reported>;
    /// Writes what follows the name.
    fn print<'f>(&self, parameters: &[Attribute<'f>], printer: &mut Printer<'f>);
}

/// Null if `parameters` are right, and else a string that says why not.
#[unsafe(no_mangle)]
extern "C" fn opsmithParametersHook(
    parametric: &Parametric,
    parameters: Attribute,
) -> MlirAttribute {
    let Err(problem) = parametric.check(&parameters.as_list().unwrap_or_default()) else {
        return ffi::NO_ATTRIBUTE;
    };
    // SAFETY: The attribute is live, and MLIR copies the text.
    unsafe {
        mlirStringAttrGet(
            mlirAttributeGetContext(parameters.raw),
            ffi::string(&problem),
        )
    }
}

/// The list of parameters, or null after an error.
#[unsafe(no_mangle)]
extern "C" fn opsmithParseParametersHook(
    parametric: &Parametric,
    context: MlirContext,
    parse: *mut c_void,
) -> MlirAttribute {
    let parsed = run_in(context, |builder| {
        let parameters = parametric
            .parameters
            .parse(builder, &mut Parser::of_parameters(parse));
        parameters.map_or(ffi::NO_ATTRIBUTE, |all| builder.list_attribute(&all).raw)
    });
    parsed.unwrap_or_else(|panic| {
        Parser::of_parameters(parse).error(&format!("a function panicked: {panic}"));
        ffi::NO_ATTRIBUTE
    })
}

#[unsafe(no_mangle)]
extern "C" fn opsmithPrintParametersHook(
    parametric: &Parametric,
    parameters: Attribute,
    printer: *mut c_void,
) {
    let parameters = parameters.as_list().unwrap_or_default();
    _ = catch_panic(|| {
        parametric
            .parameters
            .print(&parameters, &mut Printer::of_parameters(printer))
    });
}

impl Parametric {
    /// # Safety
    ///
    /// `dialect` must be a live, declared dialect with no such part yet.
    pub(super) unsafe fn add_to(&'static self, dialect: MlirDialect) {
        let (name, data) = (ffi::string(self.name), ptr::from_ref(self).cast());
        // SAFETY: The caller vouches for the dialect, and the name and the data are static.
        unsafe { opsmithAddParametric(dialect, name, data, self.is_type) }
    }

    fn check(&self, parameters: &[Attribute]) -> Result<(), String> {
        let checked = catch_panic(|| self.parameters.verify(parameters));
        checked.unwrap_or_else(|panic| {
            Err(format!(
                "the verifier of `{}.{}` panicked: {panic}",
                self.dialect, self.name
            ))
        })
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
            Some(dialect) if is_listed => {
                self.check(parameters).map_err(Error::ir)?;
                let (name, list) = (ffi::string(name), builder.list_attribute(parameters));
                // SAFETY: The dialect is a declared one that has this definition, which takes the parameters.
                let raw = unsafe { opsmithMakeParametric(dialect, name, self.is_type, list.raw) };
                Ok(Attribute::wrap(raw))
            }
            _ => Err(Error::ir(format!("`{dialect}` does not declare `{name}`"))),
        }
    }
}

impl crate::ir::TypeRef<'_> {
    /// Whether a `#[dialect]` declares it.
    pub(crate) fn is_declared(self) -> bool {
        let (mut dialect, mut name) = (ffi::string(""), ffi::string(""));
        // SAFETY: The attribute is live.
        let parameters =
            unsafe { opsmithParameters(self.as_attribute().raw, &mut dialect, &mut name) };
        !parameters.ptr.is_null()
    }
}
