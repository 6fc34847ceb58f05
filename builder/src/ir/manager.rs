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
        // SAFETY: The manager is live, and MLIR copies the options.
        attempt(|write, data| unsafe {
            opsmithAddPass(
                self.raw,
                ffi::string(name),
                ffi::string(options),
                write,
                data,
            )
        })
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
    pub fn print_ir(&mut self, before: bool, after: bool, style: Style) {
        // SAFETY: The manager is live, and MLIR copies the flags.
        style.with_flags(|flags| unsafe {
            mlirPassManagerEnableIRPrinting(
                self.raw,
                before,
                after,
                false,
                false,
                false,
                flags,
                ffi::string(""),
            );
        });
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
        match succeeded {
            true => Ok(()),
            false => Err(failed.split_whitespace().next().map(str::to_owned)),
        }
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
    is_added
        .then_some(())
        .ok_or_else(|| Error::ir(complaint.trim()))
}
