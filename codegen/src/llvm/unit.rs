//! A module of LLVM IR needs a context and a machine to become code. A unit owns all three.

use super::stores::unmask_single_lanes;
use crate::ffi::{Owned, c_string, check, failure, instructions, list, take};
use crate::kernel::ROUNDS_PREFIX;
use crate::target::Target;
use crate::target::machine::back_end;
use llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMDiagnosticSeverity, LLVMLinkage, LLVMMemoryBuffer, LLVMVisibility};
use opsmith_builder::{Module, Result};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null_mut};

/// Kernels arrive tiled and vectorised, so only scalar clean-up is left to LLVM.
const PASSES: &CStr = c"elim-avail-extern,function(lower-expect,sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

/// A loop of short rounds asks in each what only the sizes decide, such as whether a row has a tail.
const ROUND_PASSES: &CStr = c"loop-mssa(simple-loop-unswitch<nontrivial>),simplifycfg";

/// An object file, or bitcode, in memory.
pub struct ObjectFile(pub Owned<LLVMMemoryBuffer>);

// SAFETY: The buffer owns plain bytes, and belongs to no context.
unsafe impl Send for ObjectFile {}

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

pub struct Context {
    raw: Owned<llvm_sys::LLVMContext>,
    first_error: Box<OnceCell<String>>,
}

impl Context {
    fn new() -> Self {
        let first_error = Box::<OnceCell<String>>::default();
        // SAFETY: The context is dropped before the cell that its handler writes.
        unsafe {
            let raw = Owned(LLVMContextCreate(), LLVMContextDispose);
            let cell = (&raw const *first_error).cast_mut().cast();
            LLVMContextSetDiagnosticHandler(raw.0, Some(note_error), cell);
            Self { raw, first_error }
        }
    }

    /// The first error that LLVM has reported.
    pub fn check(&self) -> Result<()> {
        match self.first_error.get() {
            Some(error) => Err(failure(error)),
            None => Ok(()),
        }
    }
}

/// A module in a context of its own, so that each thread can have one. It is dropped in this order.
pub struct Unit {
    pub module: Owned<llvm_sys::LLVMModule>,
    pub context: Context,
    machine: Owned<LLVMOpaqueTargetMachine>,
    optimizes: bool,
    tuning: Option<&'static CStr>,
}

impl Unit {
    pub fn translate(module: &mut Module, target: &Target) -> Result<Self> {
        let context = Context::new();
        let root = module.as_melior().as_operation().to_raw();
        // SAFETY: The module and the context are live, and `&mut` lets the translation change the module.
        let translate = || unsafe {
            mlir_sys::mlirRegisterAllLLVMTranslations(mlir_sys::mlirOperationGetContext(root));
            let translated = mlir_sys::mlirTranslateModuleToLLVMIR(root, context.raw.0.cast());
            NonNull::new(translated)
        };
        let problem = || "the module cannot be translated to LLVM".into();
        let translated = module.context().diagnose(problem, translate);
        let translated = translated.map_err(|error| {
            let place = error.place().cloned();
            failure(error.message()).at(place).with_source(error)
        })?;
        let translated = Owned(translated.as_ptr().cast(), LLVMDisposeModule);
        Self::new(context, translated, target)
    }

    /// A copy of the unit that gave `bitcode`.
    pub fn read(bitcode: &[u8], target: &Target) -> Result<Self> {
        let (context, mut module) = (Context::new(), null_mut());
        // SAFETY: The buffer borrows the bytes, and the reader is done with it when it returns.
        let failed = unsafe {
            let (start, name) = (bitcode.as_ptr().cast(), c"unit".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0);
            let buffer = Owned(buffer, LLVMDisposeMemoryBuffer);
            LLVMParseBitcodeInContext2(context.raw.0, buffer.0, &mut module) != 0
        };
        if failed {
            context.check()?;
            return Err(failure("LLVM cannot read its own bitcode"));
        }
        Self::new(context, Owned(module, LLVMDisposeModule), target)
    }

    /// On failure `module` is dropped first, as the later parameter.
    fn new(context: Context, module: Owned<llvm_sys::LLVMModule>, target: &Target) -> Result<Self> {
        let triple = c_string(&target.triple)?;
        let cpu = c_string(&target.cpu)?;
        let features = c_string(&target.features)?;
        let level = if target.llvm_optimizes {
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault
        } else {
            LLVMCodeGenOptLevel::LLVMCodeGenLevelNone
        };
        // SAFETY: Each string ends with a NUL, the back end is that of the triple, and the module is live.
        unsafe {
            let machine = LLVMCreateTargetMachine(
                back_end(&triple)?,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            );
            let machine = Owned(machine, LLVMDisposeTargetMachine);
            let layout = Owned(LLVMCreateTargetDataLayout(machine.0), LLVMDisposeTargetData);
            LLVMSetTarget(module.0, triple.as_ptr());
            LLVMSetModuleDataLayout(module.0, layout.0);
            Ok(Self {
                module,
                context,
                machine,
                optimizes: target.llvm_optimizes,
                tuning: target.tuning(),
            })
        }
    }

    pub fn bitcode(&self) -> ObjectFile {
        // SAFETY: The module is live, and the buffer is handed over.
        let buffer = unsafe { LLVMWriteBitcodeToMemoryBuffer(self.module.0) };
        ObjectFile(Owned(buffer, LLVMDisposeMemoryBuffer))
    }

    /// The functions and the globals that it defines for other objects, each with its name.
    fn exported(&self) -> impl Iterator<Item = (LLVMValueRef, String)> {
        // SAFETY: Each value is a live global of the module.
        unsafe {
            let functions = list(LLVMGetFirstFunction(self.module.0), LLVMGetNextFunction);
            let globals = list(LLVMGetFirstGlobal(self.module.0), LLVMGetNextGlobal);
            let is_exported = |&value: &LLVMValueRef| {
                LLVMIsDeclaration(value) == 0
                    && LLVMGetLinkage(value) == LLVMLinkage::LLVMExternalLinkage
            };
            let exported = functions.chain(globals).filter(is_exported);
            exported.map(|value| (value, name_of(value)))
        }
    }

    /// The name and the number of instructions of each function that it exports.
    pub fn function_sizes(&self) -> Vec<(String, usize)> {
        // SAFETY: Only functions are asked for their blocks, and nothing changes during the walk.
        unsafe {
            self.exported()
                .filter(|&(value, _)| !LLVMIsAFunction(value).is_null())
                .map(|(function, name)| (name, instructions(function).count()))
                .collect()
        }
    }

    /// Makes all that it defines internal, but for `exports`.
    pub fn hide_all_but(&self, exports: &[&str]) {
        let linkage = LLVMLinkage::LLVMInternalLinkage;
        self.relink(|name| !exports.contains(&name), linkage);
    }

    /// Leaves it to other objects to define `imports`.
    pub fn import(&self, imports: &[&str]) {
        let linkage = LLVMLinkage::LLVMAvailableExternallyLinkage;
        self.relink(|name| imports.contains(&name), linkage);
    }

    fn relink(&self, is_chosen: impl Fn(&str) -> bool, linkage: LLVMLinkage) {
        for (value, _) in self.exported().filter(|(_, name)| is_chosen(name)) {
            // SAFETY: The value is a live definition, which may have either linkage.
            unsafe {
                LLVMSetVisibility(value, LLVMVisibility::LLVMDefaultVisibility);
                LLVMSetLinkage(value, linkage);
            }
        }
    }

    pub fn exports(&self) -> BTreeSet<String> {
        self.exported().map(|(_, name)| name).collect()
    }

    /// Drops all but `exports` and what those name.
    pub fn keep_only(&self, exports: &[&str]) -> Result<()> {
        self.hide_all_but(exports);
        self.run(c"globaldce")
    }

    fn run(&self, passes: &CStr) -> Result<()> {
        let (module, machine) = (self.module.0, self.machine.0);
        // SAFETY: The module, the machine and the options are live.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let options = Owned(options, LLVMDisposePassBuilderOptions);
            check(LLVMRunPasses(module, passes.as_ptr(), machine, options.0))
        }
    }

    fn unswitch_rounds(&self) -> Result<()> {
        // SAFETY: The functions, the machine and the options are live, and these passes remove no function.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let options = Owned(options, LLVMDisposePassBuilderOptions);
            for function in list(LLVMGetFirstFunction(self.module.0), LLVMGetNextFunction) {
                if name_of(function).starts_with(ROUNDS_PREFIX) && LLVMIsDeclaration(function) == 0
                {
                    let (passes, machine) = (ROUND_PASSES.as_ptr(), self.machine.0);
                    check(LLVMRunPassesOnFunction(
                        function, passes, machine, options.0,
                    ))?;
                }
            }
        }
        Ok(())
    }

    /// The C API gives a machine no CPU to tune for, so each function names it.
    fn tune_for(&self, cpu: &CStr) {
        // SAFETY: The functions are live, and both strings end with a NUL.
        unsafe {
            for function in list(LLVMGetFirstFunction(self.module.0), LLVMGetNextFunction) {
                LLVMAddTargetDependentFunctionAttr(function, c"tune-cpu".as_ptr(), cpu.as_ptr());
            }
        }
    }

    pub fn compile(self) -> Result<ObjectFile> {
        if let Some(cpu) = self.tuning {
            self.tune_for(cpu);
        }
        if self.optimizes {
            self.run(PASSES)?;
            self.unswitch_rounds()?;
        }
        let (module, machine) = (self.module.0, self.machine.0);
        // SAFETY: The module is live, and this unit is its only user.
        unsafe { unmask_single_lanes(module) };
        let (mut message, mut object) = (null_mut(), null_mut());
        // SAFETY: The module and the machine are live, and either a message or a buffer is handed over.
        unsafe {
            let kind = LLVMCodeGenFileType::LLVMObjectFile;
            if LLVMTargetMachineEmitToMemoryBuffer(machine, module, kind, &mut message, &mut object)
                != 0
            {
                return Err(failure(take(message, LLVMDisposeMessage)));
            }
        }
        let object = ObjectFile(Owned(object, LLVMDisposeMemoryBuffer));
        self.context.check()?;
        Ok(object)
    }
}

/// # Safety
///
/// `value` must be live.
unsafe fn name_of(value: LLVMValueRef) -> String {
    let mut length = 0;
    // SAFETY: The name has the length that is given.
    let name = unsafe {
        let start = LLVMGetValueName2(value, &mut length);
        std::slice::from_raw_parts(start.cast(), length)
    };
    String::from_utf8_lossy(name).into_owned()
}
