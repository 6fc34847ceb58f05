//! An object file must stand alone, so its data and the runtime are linked in before it is compiled.

use super::unit::{ObjectFile, Unit};
use crate::abi::data::{ALIGNMENT, Data, MOST_EMBEDDED_BYTES};
use crate::ffi::{Owned, c_string, failure, take};
use crate::target::Target;
use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use opsmith_builder::{Error, ErrorKind, Module, Result};
use std::ptr::{NonNull, null_mut};

/// What makes a module stand alone.
pub struct Support<'a> {
    /// LLVM IR or bitcode that calls the module's entries, and gives them their services.
    pub parts: &'a [&'a [u8]],
    /// LLVM IR of the functions that the back end may call of its own accord.
    pub builtins: &'a str,
    /// The only symbols that other objects see.
    pub exports: &'a [&'a str],
    pub data: &'a [Data<'a>],
}

/// One object file, which needs nothing of opsmith.
pub fn emit(module: &mut Module, target: &Target, support: Support) -> Result<ObjectFile> {
    let is_too_large = |data: &Data| data.length > MOST_EMBEDDED_BYTES;
    if support.data.iter().any(is_too_large) {
        let problem =
            "an object file can hold no constant of 2 GiB or more; pass it as an argument";
        return Err(Error::new(ErrorKind::Compilation, problem));
    }
    let unit = Unit::translate(module, target)?;
    let builtins;
    // SAFETY: The unit's module is live.
    unsafe {
        for data in support.data {
            embed(unit.module.0, data)?;
        }
        let own = unit.exports();
        link(unit.module.0, support.builtins.as_bytes())?;
        builtins = &unit.exports() - &own;
        for part in support.parts {
            link(unit.module.0, part)?;
        }
    }
    unit.context.check()?;
    // What this system does not use of the runtime may need what its C library does not have.
    let builtins = builtins.iter().map(String::as_str);
    unit.keep_only(&Vec::from_iter(
        builtins.chain(support.exports.iter().copied()),
    ))?;
    unit.hide_all_but(support.exports);
    unit.compile()
}

/// Puts `data` in the place of the external global that stands for it.
///
/// # Safety
///
/// `module` must be live.
unsafe fn embed(module: LLVMModuleRef, data: &Data) -> Result<()> {
    let (name, bytes) = (c_string(&data.name)?, data.to_vec());
    // SAFETY: LLVM copies the bytes, and the declaration has no uses when it is deleted.
    unsafe {
        if let Some(declared) = NonNull::new(LLVMGetNamedGlobal(module, name.as_ptr())) {
            let (context, start) = (LLVMGetModuleContext(module), bytes.as_ptr().cast());
            let contents = LLVMConstStringInContext2(context, start, bytes.len(), 1);
            let defined = LLVMAddGlobal(module, LLVMTypeOf(contents), c"".as_ptr());
            LLVMSetInitializer(defined, contents);
            LLVMSetGlobalConstant(defined, 1);
            LLVMSetLinkage(defined, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetAlignment(defined, ALIGNMENT as u32);
            LLVMReplaceAllUsesWith(declared.as_ptr(), defined);
            LLVMDeleteGlobal(declared.as_ptr());
        }
    }
    Ok(())
}

/// Adds `code`, which is LLVM IR or bitcode, to `module`. A clash of symbols goes to the context's handler.
///
/// # Safety
///
/// `module` must be live.
unsafe fn link(module: LLVMModuleRef, code: &[u8]) -> Result<()> {
    // SAFETY: The parser only borrows the buffer, and the linker takes over what was parsed.
    unsafe {
        let (start, name) = (code.as_ptr().cast(), c"support".as_ptr());
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, code.len(), name);
        let buffer = Owned(buffer, LLVMDisposeMemoryBuffer);
        let context = LLVMGetModuleContext(module);
        let (mut parsed, mut message) = (null_mut(), null_mut());
        if LLVMParseIRInContext2(context, buffer.0, &mut parsed, &mut message) != 0 {
            return Err(failure(take(message, LLVMDisposeMessage)));
        }
        LLVMSetDataLayout(parsed, LLVMGetDataLayoutStr(module));
        LLVMLinkModules2(module, parsed);
    }
    Ok(())
}
