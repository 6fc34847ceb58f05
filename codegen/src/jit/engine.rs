//! A module's machine code must be linked into this process before it can run.
//!
//! MLIR's own engine fixes the optimiser's pipeline and reports link errors only on standard error.

use crate::ffi::{c_string, check};
use crate::llvm::shares;
use crate::llvm::unit::Unit;
use crate::target::Target;
use llvm_sys::error::LLVMErrorRef;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use opsmith_builder::{Error, Module, Result};
use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

/// Linked code, which lasts as long as this does.
pub struct Engine {
    jit: LLVMOrcLLJITRef,
    /// The linker reports a missing symbol here, and only a failed lookup to its caller.
    complaint: Box<Mutex<Option<Error>>>,
}

// SAFETY: ORC locks its own state, and an engine is not changed once it is made.
unsafe impl Send for Engine {}
// SAFETY: As above.
unsafe impl Sync for Engine {}

extern "C" fn complain(complaint: *mut c_void, error: LLVMErrorRef) {
    // SAFETY: The engine keeps the box until the JIT is gone.
    let complaint = unsafe { &*complaint.cast::<Mutex<Option<Error>>>() };
    // SAFETY: The error is handed over.
    let error = unsafe { check(error) }.err();
    if let Ok(mut first) = complaint.lock() {
        *first = first.take().or(error);
    }
}

impl Engine {
    /// Compiles `module`, which may use `symbols` and those of this process.
    pub fn new<'a>(
        mut module: Module,
        target: &Target,
        symbols: impl Iterator<Item = (&'a str, *const ())>,
    ) -> Result<Self> {
        let symbols = symbols
            .map(|(name, address)| Ok((c_string(name)?, address)))
            .collect::<Result<Vec<_>>>()?;
        let target = target.on_host()?;
        let unit = Unit::translate(&mut module, &target)?;
        // LLVM can use its memory.
        drop(module);
        let objects = shares::compile(unit, &target)?;
        // SAFETY: The JIT is used only after it is made, and takes over the interned names, the unit
        // that defines them, and the objects.
        unsafe {
            let mut jit = null_mut();
            check(LLVMOrcCreateLLJIT(&mut jit, null_mut()))?;
            let engine = Self {
                jit,
                complaint: Box::default(),
            };
            LLVMOrcExecutionSessionSetErrorReporter(
                LLVMOrcLLJITGetExecutionSession(jit),
                complain,
                (&raw const *engine.complaint).cast_mut().cast(),
            );
            let pair = |(name, address): &(CString, *const ())| LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(jit, name.as_ptr()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: address.expose_provenance() as u64,
                    Flags: LLVMJITSymbolFlags {
                        GenericFlags: LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported
                            as u8,
                        TargetFlags: 0,
                    },
                },
            };
            let mut pairs = Vec::from_iter(symbols.iter().map(pair));
            let library = LLVMOrcLLJITGetMainJITDylib(jit);
            let definitions = LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len());
            check(LLVMOrcJITDylibDefine(library, definitions))?;
            for object in objects {
                let object = std::mem::ManuallyDrop::new(object.0).0;
                check(LLVMOrcLLJITAddObjectFile(jit, library, object))?;
            }
            Ok(engine)
        }
    }

    /// The address of the function `name`.
    pub fn lookup(&self, name: &str) -> Result<*const ()> {
        let name = c_string(name)?;
        let mut address = 0;
        // SAFETY: The JIT is live, and the name ends with a NUL.
        let found = unsafe { check(LLVMOrcLLJITLookup(self.jit, &mut address, name.as_ptr())) };
        if let Err(error) = found {
            let complaint = self.complaint.lock().ok();
            return Err(complaint.and_then(|mut held| held.take()).unwrap_or(error));
        }
        Ok(std::ptr::with_exposed_provenance(address as usize))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: The engine owns the JIT, and no call outlives the program that owns the engine.
        drop(unsafe { check(LLVMOrcDisposeLLJIT(self.jit)) });
    }
}
