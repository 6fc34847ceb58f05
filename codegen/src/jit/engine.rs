//! Compiles the LLVM dialect to an object, and links that into this process.
//!
//! MLIR's own engine fixes the optimiser's pipeline and reports link errors only on standard error.

use crate::Target;
use llvm_sys::core::*;
use llvm_sys::error::*;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use opsmith_builder::{Error, ErrorKind, Module, Result};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, Once};

/// Kernels arrive tiled and vectorised, so only scalar clean-up is left to LLVM.
const PASSES: &CStr = c"function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

unsafe extern "C" {
    /// `LLVMInitializeNativeTarget` and its kin are inline functions of a header.
    fn opsmithInitializeNativeTarget();
}

/// Calls a function of LLVM on a pointer when it goes out of scope.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: Each is made from a new, non-null object and the function that disposes of it.
        unsafe { self.1(self.0) }
    }
}

/// # Safety
///
/// `text` must be a string that LLVM has handed over, and `dispose` the function that frees it.
unsafe fn take(text: *mut c_char, dispose: unsafe extern "C" fn(*mut c_char)) -> String {
    let text = Owned(text, dispose);
    // SAFETY: LLVM's strings end with a NUL.
    unsafe { CStr::from_ptr(text.0) }
        .to_string_lossy()
        .into_owned()
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Compilation, message)
}

/// # Safety
///
/// `error` must be null, or an error that nothing else consumes.
unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: Getting the message consumes the error.
    let message = unsafe { take(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage) };
    Err(failure(message))
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| failure(format!("the name {text:?} holds a NUL")))
}

/// The name and the features of this CPU.
pub fn host_cpu() -> (String, String) {
    // SAFETY: Both functions hand over a message.
    unsafe {
        (
            take(LLVMGetHostCPUName(), LLVMDisposeMessage),
            take(LLVMGetHostCPUFeatures(), LLVMDisposeMessage),
        )
    }
}

/// The object file of `module`. The caller must dispose of it.
fn compile(module: &mut Module, target: &Target) -> Result<LLVMMemoryBufferRef> {
    static TARGETS: Once = Once::new();
    let (cpu, features) = (c_string(&target.cpu)?, c_string(&target.features)?);
    let (context, root) = (module.context(), module.as_melior().as_operation().to_raw());
    // SAFETY: Each object is used only after its check for null, and is disposed of in reverse order.
    unsafe {
        TARGETS.call_once(|| opsmithInitializeNativeTarget());
        mlir_sys::mlirRegisterAllLLVMTranslations(mlir_sys::mlirOperationGetContext(root));
        let llvm = Owned(LLVMContextCreate(), LLVMContextDispose);
        let translate = || {
            Some(mlir_sys::mlirTranslateModuleToLLVMIR(root, llvm.0.cast()))
                .filter(|translated| !translated.is_null())
        };
        let translated = context.diagnose(
            || "the module cannot be translated to LLVM".into(),
            translate,
        );
        let translated = Owned(
            translated
                .map_err(|error| failure(error.message()).at(error.place().cloned()))?
                .cast(),
            LLVMDisposeModule,
        );

        let triple = Owned(LLVMGetDefaultTargetTriple(), LLVMDisposeMessage);
        let (mut architecture, mut message, mut object) = (null_mut(), null_mut(), null_mut());
        if LLVMGetTargetFromTriple(triple.0, &mut architecture, &mut message) != 0 {
            return Err(failure(take(message, LLVMDisposeMessage)));
        }
        let (level, relocation) = (
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
        );
        let machine = LLVMCreateTargetMachine(
            architecture,
            triple.0,
            cpu.as_ptr(),
            features.as_ptr(),
            level,
            relocation,
            LLVMCodeModel::LLVMCodeModelSmall,
        );
        let machine = Owned(machine, LLVMDisposeTargetMachine);
        let layout = Owned(LLVMCreateTargetDataLayout(machine.0), LLVMDisposeTargetData);
        LLVMSetTarget(translated.0, triple.0);
        LLVMSetModuleDataLayout(translated.0, layout.0);
        let options = Owned(
            LLVMCreatePassBuilderOptions(),
            LLVMDisposePassBuilderOptions,
        );
        check(LLVMRunPasses(
            translated.0,
            PASSES.as_ptr(),
            machine.0,
            options.0,
        ))?;
        if LLVMTargetMachineEmitToMemoryBuffer(
            machine.0,
            translated.0,
            LLVMCodeGenFileType::LLVMObjectFile,
            &mut message,
            &mut object,
        ) != 0
        {
            return Err(failure(take(message, LLVMDisposeMessage)));
        }
        Ok(object)
    }
}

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
    // SAFETY: The engine keeps the box until the JIT is gone, and the error is handed over.
    let (complaint, error) = unsafe {
        (
            &*complaint.cast::<Mutex<Option<Error>>>(),
            check(error).err(),
        )
    };
    if let Ok(mut first) = complaint.lock() {
        *first = first.take().or(error);
    }
}

impl Engine {
    /// Compiles `module`, which may use `symbols` and those of this process.
    pub fn new<'a>(
        module: &mut Module,
        target: &Target,
        symbols: impl Iterator<Item = (&'a str, *const ())>,
    ) -> Result<Self> {
        let symbols = symbols
            .map(|(name, address)| Ok((c_string(name)?, address)))
            .collect::<Result<Vec<_>>>()?;
        let object = Owned(compile(module, target)?, LLVMDisposeMemoryBuffer);
        // SAFETY: The JIT is used only after it is made, and takes over the interned names, the unit
        // that defines them, and the object.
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
            let (mut pairs, library): (Vec<_>, _) = (
                symbols.iter().map(pair).collect(),
                LLVMOrcLLJITGetMainJITDylib(jit),
            );
            check(LLVMOrcJITDylibDefine(
                library,
                LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len()),
            ))?;
            check(LLVMOrcLLJITAddObjectFile(
                jit,
                library,
                std::mem::ManuallyDrop::new(object).0,
            ))?;
            Ok(engine)
        }
    }

    /// The address of the function `name`.
    pub fn lookup(&self, name: &str) -> Result<*const ()> {
        let (name, mut address) = (c_string(name)?, 0);
        // SAFETY: The JIT is live, and the name ends with a NUL.
        let found = unsafe { check(LLVMOrcLLJITLookup(self.jit, &mut address, name.as_ptr())) };
        found.map_err(|error| {
            self.complaint
                .lock()
                .ok()
                .and_then(|mut complaint| complaint.take())
                .unwrap_or(error)
        })?;
        Ok(std::ptr::with_exposed_provenance(address as usize))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: The engine owns the JIT, and no call outlives the program that owns the engine.
        drop(unsafe { check(LLVMOrcDisposeLLJIT(self.jit)) });
    }
}
