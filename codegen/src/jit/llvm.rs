//! Ownership of what LLVM's C API hands over.

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use opsmith_builder::{Error, ErrorKind, Result};
use std::ffi::{CStr, CString, c_char};

/// Calls a function of LLVM on a pointer when it goes out of scope.
pub struct Owned<T>(pub *mut T, pub unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: Each is made from a new, non-null object and the function that disposes of it.
        unsafe { self.1(self.0) }
    }
}

/// # Safety
///
/// `text` must be a string that LLVM has handed over, and `dispose` the function that frees it.
pub unsafe fn take(text: *mut c_char, dispose: unsafe extern "C" fn(*mut c_char)) -> String {
    let text = Owned(text, dispose);
    // SAFETY: LLVM's strings end with a NUL.
    unsafe { CStr::from_ptr(text.0) }
        .to_string_lossy()
        .into_owned()
}

pub fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Compilation, message)
}

/// # Safety
///
/// `error` must be null, or an error that nothing else consumes.
pub unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: Getting the message consumes the error.
    let message = unsafe { take(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage) };
    Err(failure(message))
}

pub fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| failure(format!("the name {text:?} holds a NUL")))
}
