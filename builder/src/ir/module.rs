//! Modules: the unit that is parsed, edited, lowered and compiled.

use super::session::Session;
use super::{Block, Builder, Context, ffi, nesting};
use crate::{Error, Result};
use mlir_sys::*;
use std::collections::HashSet;
use std::fmt;
use std::sync::Once;

/// A `builtin.module`. It cannot outlive its context.
pub struct Module<'c> {
    pub(super) inner: melior::ir::Module<'c>,
    pub(super) context: &'c Context,
    /// The names of its symbols, if nothing but [`Module::func`] has changed it since.
    pub(crate) symbols: Option<HashSet<String>>,
}

impl<'c> Module<'c> {
    /// Takes `raw`, which must be a module of `context` that nothing else owns.
    fn own(context: &'c Context, raw: MlirModule) -> Self {
        // SAFETY: Each caller has just made the module.
        Self {
            inner: unsafe { melior::ir::Module::from_raw(raw) },
            context,
            symbols: None,
        }
    }

    /// Creates an empty module.
    pub fn new(context: &'c Context) -> Self {
        // SAFETY: The context is live.
        Self::own(context, unsafe {
            mlirModuleCreateEmpty(mlirLocationUnknownGet(context.raw))
        })
    }

    /// Parses and verifies MLIR text. The enclosing `module` may be left out.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn parse(context: &'c Context, source: &str) -> Result<Self> {
        Self::parse_named(context, source, "-")
    }

    /// [`parse`](Self::parse), with the name of the file for locations and errors.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn parse_named(context: &'c Context, source: &str, file: &str) -> Result<Self> {
        nesting::check(source, file)?;
        let terminated = [source, "\0"].concat();
        context.diagnose(
            || format!("{file} does not parse"),
            || {
                // SAFETY: The context is live, and the NUL that the lexer stops at follows the text.
                let raw = unsafe {
                    ffi::opsmithParseModule(
                        context.raw,
                        ffi::string(&terminated[..source.len()]),
                        ffi::string(file),
                    )
                };
                (!raw.ptr.is_null()).then(|| Self::own(context, raw))
            },
        )
    }

    /// Its context.
    pub fn context(&self) -> &'c Context {
        self.context
    }

    fn op(&self) -> MlirOperation {
        // SAFETY: The module is live.
        unsafe { mlirModuleGetOperation(self.inner.to_raw()) }
    }

    fn body<'f>(&self) -> Block<'f> {
        // SAFETY: The module is live, and no builder removes a block.
        Block::wrap(unsafe { mlirModuleGetBody(self.inner.to_raw()) })
    }

    /// Reads the module through its body.
    pub fn read<T>(&self, reader: impl for<'f> FnOnce(Block<'f>) -> T) -> T {
        reader(self.body())
    }

    /// Changes the module, with a builder at the end of its body. The result is not verified.
    #[track_caller]
    pub fn edit<T>(&mut self, editor: impl for<'f> FnOnce(&Builder<'f>) -> T) -> T {
        self.symbols = None;
        let session = Session::new(self.context);
        editor(&Builder::new(&session, self.body()).called_from(std::panic::Location::caller()))
    }

    /// Runs MLIR's verifier.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn verify(&self) -> Result<()> {
        // SAFETY: The module is live.
        let verify = || unsafe { mlirOperationVerify(self.op()) }.then_some(());
        self.context
            .diagnose(|| "the module does not verify".into(), verify)
    }

    /// Verifies the module and runs stock passes on it, such as `canonicalize,func.func(cse)`.
    ///
    /// # Errors
    ///
    /// If the module does not verify, the pipeline does not parse, or a pass fails.
    pub fn run_passes(&mut self, pipeline: &str) -> Result<()> {
        static PASSES: Once = Once::new();
        PASSES.call_once(melior::utility::register_all_passes);
        nesting::check(pipeline, "")?;
        self.verify()?;
        self.symbols = None;
        // SAFETY: The manager is used only here and then destroyed. The module is live and
        // verified, and `&mut self` shows that no handle on it exists.
        unsafe {
            let manager =
                mlirPassManagerCreateOnOperation(self.context.raw, ffi::string("builtin.module"));
            let mut parsed = false;
            let complaint = ffi::print(|write, data| {
                parsed = mlirOpPassManagerAddPipeline(
                    mlirPassManagerGetAsOpPassManager(manager),
                    ffi::string(pipeline),
                    write,
                    data,
                )
                .value
                    != 0;
            });
            let run = || (mlirPassManagerRunOnOp(manager, self.op()).value != 0).then_some(());
            let result = match parsed {
                true => self
                    .context
                    .diagnose(|| format!("a pass failed in `{pipeline}`"), run),
                false => Err(Error::ir(complaint.trim())),
            };
            mlirPassManagerDestroy(manager);
            result
        }
    }

    /// Its text, with the location of each op.
    pub fn to_string_with_locations(&self) -> String {
        // SAFETY: The module is live, and the flags are used only here and then destroyed.
        unsafe {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
            let text = ffi::print(|write, data| {
                mlirOperationPrintWithFlags(self.op(), flags, write, data)
            });
            mlirOpPrintingFlagsDestroy(flags);
            text
        }
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        // SAFETY: The module is live, and its clone is a module that nothing else owns.
        Self::own(self.context, unsafe {
            mlirModuleFromOperation(mlirOperationClone(self.op()))
        })
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        super::Op::wrap(self.op()).fmt(formatter)
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
