//! A module that is known to verify, so that nothing has to verify it again.

use super::{Context, Diagnostic, Module, Style};
use crate::Result;
use std::io::{self, Write};

/// A module that verifies. It can be read, written, and [run](Self::run) through a pipeline.
#[derive(Clone, Debug)]
pub struct Verified<'c>(pub(crate) Module<'c>);

impl<'c> Verified<'c> {
    /// Verifies `module`.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn new(module: Module<'c>) -> Result<Self> {
        module.verify()?;
        Ok(Self(module))
    }

    /// [`Module::parse_bytes`], which also gives each of MLIR's messages to `report`.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn parse(
        context: &'c Context,
        source: &[u8],
        file: &str,
        report: &mut dyn FnMut(Diagnostic),
    ) -> Result<Self> {
        Module::parse_reporting(context, source, file, report).map(Self)
    }

    /// The module, to be changed.
    pub fn into_inner(self) -> Module<'c> {
        self.0
    }

    /// Writes its text.
    ///
    /// # Errors
    ///
    /// If `stream` fails.
    pub fn write(&self, stream: &mut dyn Write, style: Style) -> io::Result<()> {
        self.0.write_text(stream, style, true)
    }

    /// Writes it as bytecode.
    ///
    /// # Errors
    ///
    /// If `stream` fails.
    pub fn write_bytecode(&self, stream: &mut dyn Write) -> io::Result<()> {
        self.0.write_verified_bytecode(stream)
    }
}

impl<'c> std::ops::Deref for Verified<'c> {
    type Target = Module<'c>;

    fn deref(&self) -> &Module<'c> {
        &self.0
    }
}
