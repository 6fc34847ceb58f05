//! The functions of `shim.cpp`, and what every handle needs of the C API.

use mlir_sys::*;
use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

unsafe extern "C" {
    pub fn opsmithReadInPlace(
        context: MlirContext,
        bytecode: MlirStringRef,
        name: MlirStringRef,
    ) -> MlirModule;
    pub fn opsmithParseModule(
        context: MlirContext,
        source: MlirStringRef,
        name: MlirStringRef,
    ) -> MlirModule;
    pub fn opsmithElementBytes(attribute: MlirAttribute) -> MlirStringRef;
    pub fn opsmithPreviousOp(op: MlirOperation) -> MlirOperation;
    pub fn opsmithLastOp(block: MlirBlock) -> MlirOperation;
    pub fn opsmithProperties(op: MlirOperation) -> MlirAttribute;
    pub fn opsmithHasDialect(op: MlirOperation) -> bool;
    pub fn opsmithIsTerminator(op: MlirOperation) -> bool;
    pub fn opsmithIsElementwise(op: MlirOperation) -> bool;
    pub fn opsmithIsIsolated(op: MlirOperation) -> bool;
    pub fn opsmithIsEffectFree(op: MlirOperation) -> bool;
    pub fn opsmithWouldBeDead(op: MlirOperation) -> bool;
    pub fn opsmithVerifyInvariants(op: MlirOperation) -> bool;
    pub fn opsmithOutermostBlock(block: MlirBlock) -> MlirBlock;
    pub fn opsmithLookUpOp(context: MlirContext, name: MlirStringRef) -> *const c_void;
    pub fn opsmithSetAttribute(op: MlirOperation, name: MlirAttribute, value: MlirAttribute);
    pub fn opsmithCopyProperties(to: MlirOperation, from: MlirOperation);
    pub fn opsmithCreateOp(
        name: *const c_void,
        location: MlirLocation,
        operands: *const MlirValue,
        operand_count: usize,
        results: *const MlirType,
        result_count: usize,
        successors: *const MlirBlock,
        successor_count: usize,
        regions: u32,
        no_attributes: MlirAttribute,
    ) -> MlirOperation;
}

/// Makes a handle invariant in its lifetime, and keeps it on its thread.
pub type Brand<'f> = PhantomData<(Cell<&'f ()>, *const ())>;

/// MLIR's value for a dynamic size, stride or offset.
pub const DYNAMIC: i64 = i64::MIN;

/// The null pointers, which the C API takes and gives where there is nothing.
pub const NO_OP: MlirOperation = MlirOperation { ptr: null_mut() };
pub const NO_TYPE: MlirType = MlirType { ptr: null() };
pub const NO_ATTRIBUTE: MlirAttribute = MlirAttribute { ptr: null() };

/// Lends `text` to a call.
pub fn string(text: &str) -> MlirStringRef {
    MlirStringRef {
        data: text.as_ptr().cast(),
        length: text.len(),
    }
}

/// The bytes of `text`.
///
/// # Safety
///
/// They must stay valid for `'a`.
pub unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 {
        return &[];
    }
    // SAFETY: The pointer is not null, as there is a length, and the caller vouches for the rest.
    unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) }
}

/// Collects what `printer` writes to the callback that it is given.
pub fn print(printer: impl FnOnce(MlirStringCallback, *mut c_void)) -> String {
    unsafe extern "C" fn append(text: MlirStringRef, buffer: *mut c_void) {
        // SAFETY: `buffer` is the vector below, and `text` lives for this call.
        unsafe { (*buffer.cast::<Vec<u8>>()).extend_from_slice(bytes(text)) }
    }
    let mut buffer = Vec::<u8>::new();
    printer(Some(append), (&raw mut buffer).cast());
    String::from_utf8_lossy(&buffer).into_owned()
}

/// Declares a handle that compares by identity and prints as MLIR does.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty), $print:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<'f> {
            pub(super) raw: $raw,
            brand: super::ffi::Brand<'f>,
        }

        impl $name<'_> {
            /// Wraps `raw`, which must be live for the lifetime that the caller picks.
            pub(super) fn wrap(raw: $raw) -> Self {
                Self { raw, brand: std::marker::PhantomData }
            }

            /// [`wrap`](Self::wrap), for a pointer that may be null.
            #[allow(dead_code, reason = "not every kind of handle can be null")]
            pub(super) fn optional(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then(|| Self::wrap(raw))
            }
        }

        super::ffi::identity!($name, $print);
    };
}

macro_rules! identity {
    ($name:ident, $print:ident) => {
        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state);
            }
        }

        impl std::fmt::Display for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                // SAFETY: The handle is live, and MLIR prints even IR that does not verify.
                formatter.write_str(&super::ffi::print(|write, data| unsafe {
                    $print(self.raw, write, data)
                }))
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }
    };
}
pub(super) use {handle, identity};
