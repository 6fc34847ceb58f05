//! Only LLVM knows which CPUs a triple has and what each can do, so this asks it.

use crate::ffi::{c_string, failure, take};
use llvm_sys::core::LLVMDisposeMessage;
use llvm_sys::target_machine::*;
use mlir_sys::MlirStringRef;
use opsmith_builder::Result;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Once;

unsafe extern "C" {
    fn opsmithInitializeTargets();
    fn opsmithDescribeCpu(
        target: LLVMTargetRef,
        triple: *const c_char,
        cpu: *const c_char,
        features: *const c_char,
        add: extern "C" fn(MlirStringRef, *mut c_void),
        cpus: *mut c_void,
        enabled: *mut c_void,
    );
}

/// The triple of this machine, and the name and the features of its CPU.
pub fn host() -> [String; 3] {
    // SAFETY: Each function hands over a message.
    unsafe {
        [
            LLVMGetDefaultTargetTriple(),
            LLVMGetHostCPUName(),
            LLVMGetHostCPUFeatures(),
        ]
        .map(|text| take(text, LLVMDisposeMessage))
    }
}

/// `triple` with its architecture, vendor, system and environment in that order.
pub fn normalize(triple: &str) -> Result<String> {
    let triple = c_string(triple)?;
    // SAFETY: The triple ends with a NUL, and the function hands over a message.
    unsafe {
        let normal = LLVMNormalizeTargetTriple(triple.as_ptr());
        Ok(take(normal, LLVMDisposeMessage))
    }
}

pub fn back_end(triple: &CStr) -> Result<LLVMTargetRef> {
    static TARGETS: Once = Once::new();
    let (mut found, mut message) = (null_mut(), null_mut());
    // SAFETY: No thread reads the registry while it is filled, and a failure hands over a message.
    unsafe {
        TARGETS.call_once(|| opsmithInitializeTargets());
        match LLVMGetTargetFromTriple(triple.as_ptr(), &mut found, &mut message) {
            0 => Ok(found),
            _ => Err(failure(take(message, LLVMDisposeMessage))),
        }
    }
}

#[derive(Default)]
pub struct Description {
    /// Every CPU of the triple.
    pub cpus: Vec<String>,
    /// What the chosen one can do, without the features that only tune for it.
    pub features: Vec<String>,
}

/// LLVM complains on standard error of a `cpu` that is neither empty nor known.
pub fn describe(triple: &str, cpu: &str, features: &str) -> Result<Description> {
    extern "C" fn add(name: MlirStringRef, list: *mut c_void) {
        // SAFETY: The name is live, and the list is a field of the description below.
        unsafe {
            let name = std::slice::from_raw_parts(name.data.cast(), name.length);
            (*list.cast::<Vec<String>>()).push(String::from_utf8_lossy(name).into_owned());
        }
    }
    let (triple, cpu, features) = (c_string(triple)?, c_string(cpu)?, c_string(features)?);
    let mut description = Description::default();
    // SAFETY: The back end is that of the triple, and each string ends with a NUL.
    unsafe {
        opsmithDescribeCpu(
            back_end(&triple)?,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            add,
            (&raw mut description.cpus).cast(),
            (&raw mut description.features).cast(),
        );
    }
    Ok(description)
}
