//! Registers declared dialects with MLIR.

mod hooks;
mod syntax;

pub use syntax::{Parser, Printer, Reported};

use super::session::Session;
use super::{Attribute, Builder, Context, Op, Value, ffi};
use crate::dialect::{Description, Dialect, Parametric};
use crate::{Error, Result};
use mlir_sys::*;
use std::ptr;

impl Context {
    /// Makes the ops, types and attributes of `dialect` known. Emitting one of them does this too.
    ///
    /// # Errors
    ///
    /// If the context has a dialect of that name already, stock or declared, or this very one, or
    /// has had unregistered ops of it. A melior context may have, once it allows unregistered dialects.
    pub fn register(&self, dialect: &'static Dialect) -> Result<()> {
        let name = dialect.name;
        let mut ops: Vec<_> = dialect
            .ops
            .iter()
            .map(|op| (op.name, false))
            .chain(
                dialect
                    .parametrics
                    .iter()
                    .map(|each| (each.name, each.is_type)),
            )
            .collect();
        ops.sort_unstable();
        let is_word = |text: &str| {
            text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                && text
                    .chars()
                    .all(|each| each.is_ascii_alphanumeric() || each == '_')
        };
        let is_own = |op: &&Description| {
            op.name
                .split_once('.')
                .is_some_and(|(prefix, _)| prefix == name)
        };
        if !is_word(name)
            || !dialect.ops.iter().all(is_own)
            || ops.windows(2).any(|pair| pair[0] == pair[1])
        {
            return Err(Error::ir(format!(
                "the dialect `{name}` needs an ASCII name, and distinct names of its own for its parts"
            )));
        }
        if let Some(existing) = self.dialect(name) {
            let kind = if existing.1.is_some() {
                "is registered already"
            } else {
                "is the name of a stock dialect"
            };
            return Err(Error::ir(format!("`{name}` {kind}")));
        }
        if self.is_shared {
            return Err(Error::ir(format!(
                "the dialect `{name}` must be registered before passes run on several threads"
            )));
        }
        // MLIR would free the names of those ops.
        if self.unknown_dialects.borrow().contains(name) {
            return Err(Error::ir(format!(
                "the dialect `{name}` must be registered before ops of that name are parsed"
            )));
        }
        if !self.knows_all_ops && self.allows_unregistered_dialects() {
            return Err(Error::ir(format!(
                "in a melior context, the dialect `{name}` must be registered before unregistered dialects are allowed"
            )));
        }
        let session = Session::read_only(self);
        let builder = Builder::detached(&session);
        // SAFETY: No dialect has this name, and no two parts share one, so MLIR does not abort. The
        // names and the data that the hooks get are static.
        unsafe {
            let raw = opsmithAddDialect(
                self.raw,
                ffi::string(name),
                ptr::from_ref(dialect).cast(),
                dialect.open,
            );
            for &parametric in dialect.parametrics {
                opsmithAddParametric(
                    raw,
                    ffi::string(parametric.name),
                    ptr::from_ref(parametric).cast(),
                    parametric.is_type,
                    parametric.is_enum,
                );
            }
            for &op in dialect.ops {
                let names: Vec<_> = op.property_names().map(ffi::string).collect();
                let defaults = op.with_defaults(&builder, Vec::new())?;
                opsmithAddOp(
                    raw,
                    ffi::string(op.name),
                    ptr::from_ref(op).cast(),
                    op.traits.0,
                    op.pieces().is_some(),
                    names.as_ptr(),
                    names.len(),
                    defaults.raw,
                );
            }
        }
        Ok(())
    }

    /// The dialect `name`, loaded if need be, and its declaration unless it is a stock one.
    fn dialect(&self, name: &str) -> Option<(MlirDialect, Option<&'static Dialect>)> {
        // SAFETY: The context is live, and a dialect's data is null or what `register` gave it.
        unsafe {
            let raw = Some(mlirContextGetOrLoadDialect(self.raw, ffi::string(name)))
                .filter(|raw| !raw.ptr.is_null())?;
            Some((raw, opsmithDialectData(raw).cast::<Dialect>().as_ref()))
        }
    }

    /// Whether the type or attribute of this full name is one that an open dialect keeps as text.
    pub(super) fn is_opaque(&self, name: &str) -> bool {
        let (prefix, name) = name.split_once('.').unwrap_or((name, ""));
        let declared = self.dialect(prefix).and_then(|(_, declared)| declared);
        declared.is_some_and(|it| it.open && it.parametrics.iter().all(|own| own.name != name))
    }

    /// Registers `dialect`, unless that has been done.
    pub(crate) fn ensure(&self, dialect: &'static Dialect) -> Result<()> {
        match self.dialect(dialect.name) {
            Some((_, Some(existing))) if ptr::eq(existing, dialect) => Ok(()),
            _ => self.register(dialect),
        }
    }

    /// The declared op of this full name, if its dialect is registered.
    #[doc(hidden)]
    pub fn declared_op(&self, name: &str) -> Option<&'static Description> {
        self.dialect(name.split_once('.')?.0)?
            .1?
            .ops
            .iter()
            .copied()
            .find(|op| op.name == name)
    }
}

impl Op<'_> {
    /// Its description, if a `#[dialect]` declares it.
    pub fn description(self) -> Option<&'static Description> {
        // SAFETY: The op is live, and the pointer is null or what `register` gave.
        unsafe {
            opsmithOpDescription(self.raw)
                .cast::<Description>()
                .as_ref()
        }
    }
}

impl Value<'_> {
    /// `false` only if no user is an op `name`. It takes the same time however many there are.
    #[doc(hidden)]
    pub fn may_be_used_by(self, name: &str) -> bool {
        // SAFETY: The value is live, and the name outlives the call.
        unsafe { opsmithMayHaveOp(mlirValueGetContext(self.raw), ffi::string(name)) }
    }
}

impl<'f> Attribute<'f> {
    /// Its parameters, if it is the attribute `parametric` or holds that type.
    #[doc(hidden)]
    pub fn parameters(self, parametric: &Parametric) -> Option<Vec<Self>> {
        let (mut dialect, mut name) = (ffi::string(""), ffi::string(""));
        // SAFETY: The attribute is live, and the context owns the names.
        let (parameters, dialect, name) = unsafe {
            (
                Self::optional(opsmithParameters(self.raw, &mut dialect, &mut name))?,
                ffi::bytes(dialect),
                ffi::bytes(name),
            )
        };
        let is_same = dialect == (parametric.dialect)().name.as_bytes()
            && name == parametric.name.as_bytes()
            && self.as_type().is_some() == parametric.is_type;
        parameters.as_list().filter(|_| is_same)
    }
}

impl<'f> Builder<'f> {
    /// The attribute `parametric`, or an attribute that holds that type.
    ///
    /// # Errors
    ///
    /// If it does not take these parameters, or its dialect cannot be registered.
    #[doc(hidden)]
    pub fn parametric(
        &self,
        parametric: &'static Parametric,
        parameters: &[Attribute<'f>],
    ) -> Result<Attribute<'f>> {
        let dialect = (parametric.dialect)();
        self.context().ensure(dialect)?;
        let is_listed = dialect
            .parametrics
            .iter()
            .any(|&listed| ptr::eq(listed, parametric));
        let (raw, _) = self
            .context()
            .dialect(dialect.name)
            .filter(|_| is_listed && hooks::admits(parametric, parameters))
            .ok_or_else(|| {
                Error::ir(format!(
                    "{parameters:?} are not the parameters of `{}.{}`",
                    dialect.name, parametric.name
                ))
            })?;
        // SAFETY: The dialect is a declared one that has this definition, which takes the parameters.
        Ok(Attribute::wrap(unsafe {
            opsmithMakeParametric(
                raw,
                ffi::string(parametric.name),
                parametric.is_type,
                self.list_attribute(parameters).raw,
            )
        }))
    }
}

type Data = *const std::ffi::c_void;

unsafe extern "C" {
    fn opsmithAddDialect(
        context: MlirContext,
        name: MlirStringRef,
        data: Data,
        open: bool,
    ) -> MlirDialect;
    fn opsmithDialectData(dialect: MlirDialect) -> Data;
    fn opsmithOpDescription(op: MlirOperation) -> Data;
    fn opsmithMayHaveOp(context: MlirContext, name: MlirStringRef) -> bool;
    fn opsmithAddOp(
        dialect: MlirDialect,
        name: MlirStringRef,
        description: Data,
        traits: u32,
        has_format: bool,
        attributes: *const MlirStringRef,
        count: usize,
        defaults: MlirAttribute,
    );
    fn opsmithAddParametric(
        dialect: MlirDialect,
        name: MlirStringRef,
        data: Data,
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
