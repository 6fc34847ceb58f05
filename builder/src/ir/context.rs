//! The owner of types, attributes and dialects.

use super::ffi;
use super::mapped::MappedFile;
use melior::dialect::DialectRegistry;
use mlir_sys::{MlirAttribute, MlirContext, MlirType, mlirContextAppendDialectRegistry};
use opsmith_model::plan::GenericId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::marker::PhantomData;

/// An MLIR context. It knows every stock dialect, and loads each on first use.
pub struct Context {
    pub(super) raw: MlirContext,
    /// What each text parsed to. MLIR keeps types and attributes for as long as the context.
    pub(super) types: RefCell<FxHashMap<Box<str>, MlirType>>,
    pub(super) attributes: RefCell<FxHashMap<Box<str>, MlirAttribute>>,
    /// The maps, iterator kinds and operand segments of each generic of a plan that has been emitted.
    pub(super) generics: RefCell<FxHashMap<GenericId, [MlirAttribute; 3]>>,
    op_names: RefCell<FxHashMap<Box<str>, *const std::ffi::c_void>>,
    identifiers: RefCell<FxHashMap<Box<str>, MlirAttribute>>,
    /// `{}`, which every new op starts with.
    pub(super) no_attributes: MlirAttribute,
    /// The unregistered dialects that its modules have had ops of.
    pub(super) unknown_dialects: RefCell<FxHashSet<String>>,
    /// Whether other threads may be using the MLIR context, so that no dialect can be added.
    pub(super) is_shared: bool,
    /// Whether all its ops were made or parsed through this value, and none by melior.
    pub(super) knows_all_ops: bool,
    pub(super) owner: Option<melior::Context>,
    /// The files that its resources point into. They are dropped after the owner.
    pub(super) files: RefCell<Vec<MappedFile>>,
}

impl Context {
    /// Creates a context.
    pub fn new() -> Self {
        Self {
            knows_all_ops: true,
            ..melior::Context::new_with_threading(false).into()
        }
    }

    /// Works in a context that melior owns. The stock dialects are registered in it.
    pub fn borrow(context: &melior::Context) -> BorrowedContext<'_> {
        BorrowedContext {
            context: Self::around(context.to_raw()),
            owner: PhantomData,
        }
    }

    fn around(raw: MlirContext) -> Self {
        let registry = DialectRegistry::new();
        melior::utility::register_all_dialects(&registry);
        // SAFETY: Each caller keeps the context alive, and MLIR copies the registry.
        unsafe { mlirContextAppendDialectRegistry(raw, registry.to_raw()) };
        Self {
            is_shared: false,
            ..Self::shared(raw)
        }
    }

    /// A view of `raw` for one thread. It must be dropped before the context is.
    pub(super) fn shared(raw: MlirContext) -> Self {
        let (types, attributes, op_names, identifiers) = Default::default();
        Self {
            raw,
            types,
            identifiers,
            // SAFETY: The context is live, and no entry is read.
            no_attributes: unsafe { mlir_sys::mlirDictionaryAttrGet(raw, 0, std::ptr::null()) },
            op_names,
            attributes,
            generics: RefCell::default(),
            unknown_dialects: RefCell::default(),
            is_shared: true,
            knows_all_ops: false,
            owner: None,
            files: RefCell::default(),
        }
    }

    /// Lets IR have ops, types and attributes of dialects that are not registered.
    pub fn allow_unregistered_dialects(&self) {
        if !self.is_shared {
            // SAFETY: The context is live, and no other thread is using it.
            unsafe { mlir_sys::mlirContextSetAllowUnregisteredDialects(self.raw, true) }
        }
    }

    pub(super) fn allows_unregistered_dialects(&self) -> bool {
        // SAFETY: The context is live.
        unsafe { mlir_sys::mlirContextGetAllowUnregisteredDialects(self.raw) }
    }

    /// Whether some dialect has the op `name`.
    pub fn has_op(&self, name: &str) -> bool {
        self.op_name(name).is_some()
    }

    /// MLIR's `OperationName` for `name`, with its dialect loaded.
    pub(super) fn op_name(&self, name: &str) -> Option<*const std::ffi::c_void> {
        if let Some(&known) = self.op_names.borrow().get(name) {
            return Some(known);
        }
        // SAFETY: The context is live, and MLIR copies the name.
        let found = Some(unsafe { ffi::opsmithLookUpOp(self.raw, ffi::string(name)) })
            .filter(|found| !found.is_null())?;
        self.op_names.borrow_mut().insert(name.into(), found);
        Some(found)
    }

    /// `name` as a string attribute.
    pub(super) fn identifier(&self, name: &str) -> MlirAttribute {
        if let Some(&known) = self.identifiers.borrow().get(name) {
            return known;
        }
        // SAFETY: The context is live, and MLIR copies the name.
        let made = unsafe { mlir_sys::mlirStringAttrGet(self.raw, ffi::string(name)) };
        self.identifiers.borrow_mut().insert(name.into(), made);
        made
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl From<melior::Context> for Context {
    fn from(owner: melior::Context) -> Self {
        let mut context = Self::around(owner.to_raw());
        context.owner = Some(owner);
        context
    }
}

/// A [`Context`] that melior owns.
pub struct BorrowedContext<'m> {
    context: Context,
    owner: PhantomData<&'m melior::Context>,
}

impl std::ops::Deref for BorrowedContext<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}
