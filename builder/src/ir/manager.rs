//! MLIR's pass manager, and its registry of stock passes.

use super::{Context, Module, Style, ffi, screen};
use crate::{Error, Result};
use mlir_sys::*;
use std::ffi::c_void;
use std::sync::{Once, OnceLock};

unsafe extern "C" {
    fn opsmithListPasses(write: MlirStringCallback, data: *mut c_void);
    fn opsmithAddPass(
        manager: MlirPassManager,
        name: MlirStringRef,
        options: MlirStringRef,
        write: MlirStringCallback,
        data: *mut c_void,
    ) -> bool;
    fn opsmithPrintIR(
        manager: MlirPassManager,
        includes: unsafe extern "C" fn(*const c_void, MlirStringRef) -> bool,
        before: *const c_void,
        after: *const c_void,
        whole_module: bool,
        only_on_change: bool,
        only_on_failure: bool,
        flags: MlirOpPrintingFlags,
    );
    fn opsmithListDialects(context: MlirContext, write: MlirStringCallback, data: *mut c_void);
    fn opsmithWatchFailures(manager: MlirPassManager, write: MlirStringCallback, data: *mut c_void);
}

fn register() {
    static PASSES: Once = Once::new();
    PASSES.call_once(melior::utility::register_all_passes);
}

/// The name and the summary of each stock pass and pipeline, in no order.
pub fn stock_passes() -> impl Iterator<Item = (&'static str, &'static str)> {
    static LIST: OnceLock<String> = OnceLock::new();
    let list = LIST.get_or_init(|| {
        register();
        // SAFETY: It only reads the registry, and runs once.
        ffi::print(|write, data| unsafe { opsmithListPasses(write, data) })
    });
    list.split('\0').filter_map(|entry| entry.split_once(' '))
}

/// The name of each stock dialect.
pub fn stock_dialects() -> Vec<String> {
    let context = Context::new();
    // SAFETY: The context is live.
    let names = ffi::print(|write, data| unsafe { opsmithListDialects(context.raw, write, data) });
    names.split_whitespace().map(str::to_owned).collect()
}

/// Some of the passes of a pipeline.
#[derive(Debug)]
pub enum Selection {
    /// Every pass.
    All,
    /// The passes that have these names.
    Named(Vec<String>),
}

impl Selection {
    pub(crate) fn includes(&self, pass: &str) -> bool {
        match self {
            Self::All => true,
            Self::Named(names) => names.iter().any(|name| name == pass),
        }
    }
}

/// When and how a pipeline prints the IR to standard error.
#[derive(Debug)]
pub struct IrPrinting {
    /// The passes before which it prints.
    pub before: Selection,
    /// The passes after which it prints.
    pub after: Selection,
    /// Whether it prints after a pass only if that changed the IR, or failed.
    pub only_on_change: bool,
    /// Whether it prints after a pass only if that failed.
    pub only_on_failure: bool,
    /// Whether a nested pass prints the whole module. The context's threading must then be off.
    pub whole_module: bool,
    /// How the IR looks.
    pub style: Style,
}

/// Stock passes that run on a module.
pub struct Manager<'c> {
    raw: MlirPassManager,
    context: &'c Context,
}

impl<'c> Manager<'c> {
    pub fn new(context: &'c Context) -> Self {
        register();
        // SAFETY: The context outlives the manager.
        let raw =
            unsafe { mlirPassManagerCreateOnOperation(context.raw, ffi::string("builtin.module")) };
        Self { raw, context }
    }

    /// Adds passes in MLIR's pipeline syntax.
    pub fn add_text(&mut self, pipeline: &str) -> Result<()> {
        screen::check(pipeline, "")?;
        // SAFETY: The manager is live, and MLIR copies the text.
        attempt(|write, data| unsafe {
            let manager = mlirPassManagerGetAsOpPassManager(self.raw);
            mlirOpPassManagerAddPipeline(manager, ffi::string(pipeline), write, data).value != 0
        })
    }

    /// Adds one pass, under the op that it runs on.
    pub fn add(&mut self, name: &str, options: &str) -> Result<()> {
        let (name, options) = (ffi::string(name), ffi::string(options));
        // SAFETY: The manager is live, and MLIR copies the options.
        attempt(|write, data| unsafe { opsmithAddPass(self.raw, name, options, write, data) })
    }

    /// Whether passes can be nested under the op `name`.
    pub fn is_anchor(&self, name: &str) -> bool {
        name == "any" || self.context.has_op(name)
    }

    /// Its passes, with the value of each option.
    pub fn text(&self) -> String {
        // SAFETY: The manager is live.
        ffi::print(|write, data| unsafe {
            mlirPrintPassPipeline(mlirPassManagerGetAsOpPassManager(self.raw), write, data)
        })
    }

    /// Has it print the IR around each pass, to standard error.
    pub fn print_ir(&mut self, printing: &'c IrPrinting) {
        unsafe extern "C" fn includes(passes: *const c_void, name: MlirStringRef) -> bool {
            // SAFETY: `passes` is a selection of `printing`, and `name` lives for this call.
            let (passes, name) = unsafe { (&*passes.cast::<Selection>(), ffi::bytes(name)) };
            passes.includes(&String::from_utf8_lossy(name))
        }

        // SAFETY: The manager is live, `printing` outlives it, and MLIR copies the flags.
        printing.style.with_flags(|flags| unsafe {
            opsmithPrintIR(
                self.raw,
                includes,
                (&raw const printing.before).cast(),
                (&raw const printing.after).cast(),
                printing.whole_module,
                printing.only_on_change,
                printing.only_on_failure,
                flags,
            );
        });
    }

    /// Says whether it verifies the IR after each pass, as it does by default.
    pub fn verify_each(&mut self, is_wanted: bool) {
        // SAFETY: The manager is live.
        unsafe { mlirPassManagerEnableVerifier(self.raw, is_wanted) }
    }

    /// Runs the passes on a module that verifies, in the same context. The error is the name of
    /// the pass that failed, if one did.
    pub fn run(self, module: &mut Module) -> Result<(), Option<String>> {
        if let Some(pass) = module.endangered_pass(|| self.text()) {
            return Err(Some(pass));
        }
        module.symbols = None;
        let mut succeeded = false;
        // SAFETY: The manager runs only here, while the callback is valid, and calls it under a
        // lock. The module is live, and `&mut` shows that no handle on it exists.
        let failed = ffi::print(|write, data| unsafe {
            opsmithWatchFailures(self.raw, write, data);
            succeeded = mlirPassManagerRunOnOp(self.raw, module.op()).value != 0;
        });
        if succeeded {
            return Ok(());
        }
        Err(failed.split_whitespace().next().map(str::to_owned))
    }
}

impl Drop for Manager<'_> {
    fn drop(&mut self) {
        // SAFETY: It owns the manager.
        unsafe { mlirPassManagerDestroy(self.raw) }
    }
}

fn attempt(add: impl FnOnce(MlirStringCallback, *mut c_void) -> bool) -> Result<()> {
    let mut is_added = false;
    let complaint = ffi::print(|write, data| is_added = add(write, data));
    if is_added {
        return Ok(());
    }
    Err(Error::ir(complaint.trim()))
}
