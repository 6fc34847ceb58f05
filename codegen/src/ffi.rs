//! LLVM's C API hands over raw pointers and linked lists. This frees the first and walks the second.

use llvm_sys::core::{
    LLVMGetFirstBasicBlock, LLVMGetFirstInstruction, LLVMGetNextBasicBlock, LLVMGetNextInstruction,
};
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::prelude::LLVMValueRef;
use opsmith_builder::{Error, ErrorKind, Result};
use std::ffi::{CStr, CString, c_char};
use std::iter::successors;
use std::ptr::NonNull;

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
    let borrowed = unsafe { CStr::from_ptr(text.0) };
    borrowed.to_string_lossy().into_owned()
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

/// The members of one of LLVM's lists.
///
/// # Safety
///
/// `next` must be sound on `first` and on each member after it, for as long as the iterator is used.
pub unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    // SAFETY: The caller vouches for it.
    let after = move |member: &NonNull<T>| NonNull::new(unsafe { next(member.as_ptr()) });
    successors(NonNull::new(first), after).map(NonNull::as_ptr)
}

/// # Safety
///
/// `function` must be live, and must not change while the iterator is used.
pub unsafe fn instructions(function: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: The caller vouches for the function, and so for its blocks.
    unsafe {
        list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
            .flat_map(|block| list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
    }
}
