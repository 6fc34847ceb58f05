//! Modules: the unit that is parsed, edited, lowered and compiled.

use super::session::Session;
use super::{Block, Builder, Context, Diagnostic, Manager, Op, ffi, screen};
use crate::{Error, Result};
use aligned_vec::{AVec, ConstAlign};
use mlir_sys::*;
use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

/// Bytecode is read in place, so it must be as aligned as the weights in it.
const BYTECODE_ALIGNMENT: usize = 4096;

/// The parser leaves a freed block between each two ops, which glibc would sort through during the next
/// pass. So a source of this many bytes is parsed on a thread of its own, whose heap keeps them.
const LARGE_SOURCE: usize = 1 << 20;

/// How MLIR reports an op that a known dialect lacks, in custom and in generic syntax.
const UNKNOWN_OP: [&str; 2] = ["' is unknown", "that does not allow unknown operations"];

/// A `builtin.module`. It cannot outlive its context.
pub struct Module<'c> {
    pub(super) inner: melior::ir::Module<'c>,
    pub(super) context: &'c Context,
    /// The names of its symbols, if nothing but [`Module::func`] has changed it since.
    pub(crate) symbols: Option<HashSet<String>>,
}

impl<'c> Module<'c> {
    /// What all bytecode starts with.
    #[doc(hidden)]
    pub const BYTECODE_START: &'static [u8] = b"ML\xefR";

    /// Takes `raw`, which must be a module of `context` that nothing else owns.
    pub(super) fn own(context: &'c Context, raw: MlirModule) -> Self {
        Self {
            // SAFETY: Each caller has just made the module.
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
        Self::parse_bytes(context, source.as_bytes(), file)
    }

    /// [`parse_named`](Self::parse_named), for text or bytecode. Text is UTF-8, or UTF-16 with
    /// a byte order mark. UTF-8 that ends with a NUL is not copied.
    ///
    /// Bytecode is trusted: MLIR's reader can hang or crash if it is damaged.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn parse_bytes(context: &'c Context, source: &[u8], file: &str) -> Result<Self> {
        Self::parse_reporting(context, source, file, &mut drop)
    }

    pub(super) fn parse_reporting(
        context: &'c Context,
        source: &[u8],
        file: &str,
        report: &mut dyn FnMut(Diagnostic),
    ) -> Result<Self> {
        let decoded = Self::decode(source);
        let expanded = if Self::is_bytecode(&decoded) {
            None
        } else {
            // The strict check is much the faster.
            let text = str::from_utf8(&decoded)
                .map_or_else(|_| String::from_utf8_lossy(&decoded), Into::into);
            screen::prepare(&text, file, |name| context.is_opaque(name))?
        };
        let mut source = expanded.as_ref().map_or(&*decoded, String::as_bytes);
        let mut copy = AVec::<u8, ConstAlign<BYTECODE_ALIGNMENT>>::new(BYTECODE_ALIGNMENT);
        if Self::is_bytecode(source) || !source.ends_with(&[0]) {
            copy.try_reserve_exact(source.len() + 1)
                .map_err(|_| Error::ir(format!("there is not enough memory to read {file}")))?;
            copy.extend_from_slice(source);
            copy.push(0);
            source = &copy;
        }
        let source = MlirStringRef {
            data: source.as_ptr().cast(),
            length: source.len() - 1,
        };
        // SAFETY: The context is live, and the NUL that the lexer stops at follows the text.
        let read = || unsafe { ffi::opsmithParseModule(context.raw, source, ffi::string(file)) };
        Self::read_with(context, source.length, file, read, report)
    }

    /// Takes the module that `read` makes of a source of `length` bytes, which is null after an error.
    pub(super) fn read_with(
        context: &'c Context,
        length: usize,
        file: &str,
        read: impl Fn() -> MlirModule,
        report: &mut dyn FnMut(Diagnostic),
    ) -> Result<Self> {
        let parse = || context.capture(|| Self::verified(context, read()));
        let (module, mut diagnostics) = match length {
            ..LARGE_SOURCE => parse(),
            // SAFETY: Neither MLIR's context nor ours is tied to a thread.
            _ => unsafe { super::parallel::elsewhere(parse) },
        };
        for Diagnostic { message, .. } in &mut diagnostics {
            if UNKNOWN_OP.iter().any(|text| message.contains(text)) {
                *message += "; if it is not misspelt, the likely cause is a version mismatch, since this is MLIR 22";
            }
        }
        let failure = || Diagnostic::error_of(&diagnostics, || format!("{file} does not parse"));
        let module = module.and_then(|module| module.ok_or_else(failure));
        diagnostics.into_iter().for_each(report);
        module
    }

    /// Nothing, if MLIR has reported an error.
    fn verified(context: &'c Context, raw: MlirModule) -> Result<Option<Self>> {
        if raw.ptr.is_null() {
            return Ok(None);
        }
        let module = Self::own(context, raw);
        module.admit()?;
        if module.verify().is_ok() {
            return Ok(Some(module));
        }
        // The second time, the errors have places, and go to the caller's handler.
        module.locate_implied_ops();
        Ok(module.verifies().then_some(module))
    }

    /// Gives the ops that are in no text, such as the body of a named linalg op, the location of
    /// what holds them.
    fn locate_implied_ops(&self) {
        for op in Op::wrap(self.op()).walk() {
            if let (None, Some(parent)) = (op.location().place(), op.parent())
                && parent.name().starts_with("linalg.")
            {
                // SAFETY: The op and the location are live, and the module is not handed out yet.
                unsafe { mlirOperationSetLocation(op.raw, parent.location().raw) }
            }
        }
    }

    /// `source` in UTF-8, if it starts with a byte order mark, or else as it is.
    pub fn decode(source: &[u8]) -> Cow<'_, [u8]> {
        match encoding_rs::Encoding::for_bom(source) {
            Some((encoding, _)) => encoding.decode(source).0.into_owned().into_bytes().into(),
            None => source.into(),
        }
    }

    /// Whether `source` is MLIR's bytecode, and not text.
    pub fn is_bytecode(source: &[u8]) -> bool {
        source.starts_with(Self::BYTECODE_START)
    }

    /// Its context.
    pub fn context(&self) -> &'c Context {
        self.context
    }

    pub(super) fn op(&self) -> MlirOperation {
        assert!(
            self.is_in_its_context(),
            "a module of another context was put in through `as_melior`"
        );
        // SAFETY: The module is live.
        unsafe { mlirModuleGetOperation(self.inner.to_raw()) }
    }

    fn body<'f>(&self) -> Block<'f> {
        Op::wrap(self.op())
            .body(0)
            .expect("a module has a body, unless one was put in through `as_melior`")
    }

    /// Reads the module through its body.
    pub fn read<T>(&self, reader: impl for<'f> FnOnce(Block<'f>) -> T) -> T {
        reader(self.body())
    }

    /// Whether any op, at any depth, is one that is sought.
    pub fn has_any(&self, is_sought: impl Fn(Op) -> bool) -> bool {
        self.read(|body| body.walk().any(is_sought))
    }

    /// Changes the module, with a builder at the end of its body. The result is not verified.
    #[track_caller]
    pub fn edit<T>(&mut self, editor: impl for<'f> FnOnce(&Builder<'f>) -> T) -> T {
        self.symbols = None;
        let session = Session::new(self.context);
        editor(&Builder::new(&session, self.body()).called_from(std::panic::Location::caller()))
    }

    /// Moves the ops of `other` to its end. It does not rename their symbols.
    ///
    /// # Errors
    ///
    /// If `other` belongs to another context.
    pub fn append(&mut self, other: Self) -> Result<()> {
        if other.context.raw.ptr != self.context.raw.ptr {
            return Err(Error::ir(
                "a module can take ops only from one of its own context",
            ));
        }
        self.symbols = None;
        while let Some(op) = other.body().first() {
            // SAFETY: Both modules are live and in one context, no handle on either exists, and all ops move.
            unsafe {
                mlirOperationRemoveFromParent(op.raw);
                mlirBlockAppendOwnedOperation(self.body().raw, op.raw);
            }
        }
        Ok(())
    }

    /// Runs MLIR's verifier.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn verify(&self) -> Result<()> {
        let verify = || self.verifies().then_some(());
        self.context
            .diagnose(|| "the module does not verify".into(), verify)
    }

    fn verifies(&self) -> bool {
        // SAFETY: The module is live.
        unsafe { mlirOperationVerify(self.op()) }
    }

    /// Verifies the module and runs stock passes on it, such as `canonicalize,func.func(cse)`.
    ///
    /// This is MLIR's pass manager alone, so it knows no Rust pass. Unlike a
    /// [`Pipeline`](crate::pass::Pipeline), it leaves out the `canonicalize` rules of declared dialects.
    ///
    /// # Errors
    ///
    /// If the module does not verify, the pipeline does not parse, or a pass fails.
    pub fn run_passes(&mut self, pipeline: &str) -> Result<()> {
        self.run_manager(pipeline, true)
    }

    /// [`run_passes`](Self::run_passes), but the result is not verified, as that of an edit is not.
    ///
    /// # Errors
    ///
    /// As [`run_passes`](Self::run_passes).
    #[doc(hidden)]
    pub fn apply_passes(&mut self, pipeline: &str) -> Result<()> {
        self.run_manager(pipeline, false)
    }

    fn run_manager(&mut self, pipeline: &str, verifies_each: bool) -> Result<()> {
        self.verify()?;
        let context = self.context;
        let mut manager = Manager::new(context);
        manager.verify_each(verifies_each);
        manager.add_text(pipeline)?;
        context.diagnose(
            || format!("a pass failed in `{pipeline}`"),
            || manager.run(self).ok(),
        )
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
        Op::wrap(self.op()).fmt(formatter)
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
