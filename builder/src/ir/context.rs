//! The owner of types, attributes and dialects.

use melior::dialect::DialectRegistry;
use mlir_sys::{MlirAttribute, MlirContext, MlirType, mlirContextAppendDialectRegistry};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::marker::PhantomData;

/// An MLIR context. It knows every stock dialect, and loads each on first use.
pub struct Context {
    pub(super) raw: MlirContext,
    /// What each text parsed to. MLIR keeps types and attributes for as long as the context.
    pub(super) types: RefCell<FxHashMap<Box<str>, MlirType>>,
    pub(super) attributes: RefCell<FxHashMap<Box<str>, MlirAttribute>>,
    owner: Option<melior::Context>,
}

impl Context {
    /// Creates a context.
    pub fn new() -> Self {
        melior::Context::new_with_threading(false).into()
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
            raw,
            types: RefCell::default(),
            attributes: RefCell::default(),
            owner: None,
        }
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
