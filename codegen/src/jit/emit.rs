//! Compiles the LLVM dialect to an object file.

use super::llvm::{Owned, c_string, check, failure, take};
use super::machine::back_end;
use crate::Target;
use crate::lower::data::{ALIGNMENT, Data};
use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMDiagnosticSeverity, LLVMLinkage, LLVMMemoryBuffer, LLVMVisibility};
use opsmith_builder::{Module, Result};
use std::cell::OnceCell;
use std::ffi::{CStr, c_void};
use std::iter::successors;
use std::ptr::{NonNull, null_mut};

/// Kernels arrive tiled and vectorised, so only scalar clean-up is left to LLVM.
const PASSES: &CStr = c"function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

/// What makes a module stand alone.
pub struct Support<'a> {
    /// LLVM IR to link with it.
    pub text: &'a str,
    /// The only symbols that other objects see.
    pub exports: &'a [&'a str],
    pub data: &'a [Data],
}

/// An object file in memory.
pub struct ObjectFile(pub(super) Owned<LLVMMemoryBuffer>);

impl ObjectFile {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: The buffer holds that many bytes until it is dropped.
        unsafe {
            let start = LLVMGetBufferStart(self.0.0);
            std::slice::from_raw_parts(start.cast(), LLVMGetBufferSize(self.0.0))
        }
    }
}

/// Keeps the first error. Without a handler, LLVM would print it and end the process.
extern "C" fn note_error(diagnostic: LLVMDiagnosticInfoRef, first: *mut c_void) {
    // SAFETY: The cell outlives the context that calls this, and the description is handed over.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            (*first.cast::<OnceCell<String>>())
                .get_or_init(|| take(LLVMGetDiagInfoDescription(diagnostic), LLVMDisposeMessage));
        }
    }
}

pub fn emit(module: &mut Module, target: &Target, support: Option<Support>) -> Result<ObjectFile> {
    let (triple, cpu, features) = (
        c_string(&target.triple)?,
        c_string(&target.cpu)?,
        c_string(&target.features)?,
    );
    let (context, root) = (module.context(), module.as_melior().as_operation().to_raw());
    let first_error = OnceCell::<String>::new();
    let check_errors = || {
        first_error
            .get()
            .map_or(Ok(()), |error| Err(failure(error)))
    };
    // SAFETY: Each object is used only after its check for null, and is disposed of in reverse order.
    unsafe {
        mlir_sys::mlirRegisterAllLLVMTranslations(mlir_sys::mlirOperationGetContext(root));
        let llvm = Owned(LLVMContextCreate(), LLVMContextDispose);
        LLVMContextSetDiagnosticHandler(
            llvm.0,
            Some(note_error),
            (&raw const first_error).cast_mut().cast(),
        );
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

        let machine = LLVMCreateTargetMachine(
            back_end(&triple)?,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall,
        );
        let machine = Owned(machine, LLVMDisposeTargetMachine);
        let layout = Owned(LLVMCreateTargetDataLayout(machine.0), LLVMDisposeTargetData);
        LLVMSetTarget(translated.0, triple.as_ptr());
        LLVMSetModuleDataLayout(translated.0, layout.0);
        if let Some(Support {
            text,
            exports,
            data,
        }) = support
        {
            for data in data {
                embed(translated.0, data)?;
            }
            link(translated.0, text)?;
            check_errors()?;
            hide(translated.0, exports);
        }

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
        let (mut message, mut object) = (null_mut(), null_mut());
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        if LLVMTargetMachineEmitToMemoryBuffer(
            machine.0,
            translated.0,
            kind,
            &mut message,
            &mut object,
        ) != 0
        {
            return Err(failure(take(message, LLVMDisposeMessage)));
        }
        let object = ObjectFile(Owned(object, LLVMDisposeMemoryBuffer));
        check_errors().map(|()| object)
    }
}

/// Puts `data` in the place of the external global that stands for it.
///
/// # Safety
///
/// `module` must be live.
unsafe fn embed(module: LLVMModuleRef, data: &Data) -> Result<()> {
    let (name, bytes) = (c_string(&data.name)?, data.bytes());
    // SAFETY: LLVM copies the bytes, and the declaration has no uses when it is deleted.
    unsafe {
        if let Some(declared) = NonNull::new(LLVMGetNamedGlobal(module, name.as_ptr())) {
            let contents = LLVMConstStringInContext2(
                LLVMGetModuleContext(module),
                bytes.as_ptr().cast(),
                bytes.len(),
                1,
            );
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

/// Adds the LLVM IR `text` to `module`. A clash of symbols goes to the context's handler.
///
/// # Safety
///
/// `module` must be live.
unsafe fn link(module: LLVMModuleRef, text: &str) -> Result<()> {
    // SAFETY: The parser only borrows the buffer, and the linker takes over what was parsed.
    unsafe {
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            text.as_ptr().cast(),
            text.len(),
            c"support".as_ptr(),
        );
        let buffer = Owned(buffer, LLVMDisposeMemoryBuffer);
        let (mut parsed, mut message) = (null_mut(), null_mut());
        if LLVMParseIRInContext2(
            LLVMGetModuleContext(module),
            buffer.0,
            &mut parsed,
            &mut message,
        ) != 0
        {
            return Err(failure(take(message, LLVMDisposeMessage)));
        }
        LLVMSetDataLayout(parsed, LLVMGetDataLayoutStr(module));
        LLVMLinkModules2(module, parsed);
    }
    Ok(())
}

/// Gives internal linkage to all that `module` defines, but for `exports`.
///
/// # Safety
///
/// `module` must be live.
unsafe fn hide(module: LLVMModuleRef, exports: &[&str]) {
    // SAFETY: Each value is a live global of the module, and has a name of the length that is given.
    unsafe {
        let all = |first, next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef| {
            successors(NonNull::new(first), move |value| {
                NonNull::new(next(value.as_ptr()))
            })
        };
        let functions = all(LLVMGetFirstFunction(module), LLVMGetNextFunction);
        let globals = all(LLVMGetFirstGlobal(module), LLVMGetNextGlobal);
        for value in functions.chain(globals).map(NonNull::as_ptr) {
            if LLVMIsDeclaration(value) != 0
                || LLVMGetLinkage(value) != LLVMLinkage::LLVMExternalLinkage
            {
                continue;
            }
            let mut length = 0;
            let name = LLVMGetValueName2(value, &mut length);
            let name = std::slice::from_raw_parts(name.cast::<u8>(), length);
            if exports.iter().all(|export| export.as_bytes() != name) {
                LLVMSetVisibility(value, LLVMVisibility::LLVMDefaultVisibility);
                LLVMSetLinkage(value, LLVMLinkage::LLVMInternalLinkage);
            }
        }
    }
}
