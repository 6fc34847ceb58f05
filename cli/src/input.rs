//! Reads the MLIR file of a command.

use crate::report::{Failure, exit_on_crash};
use opsmith_builder::{Context, Module};
use std::borrow::Cow;
use std::convert::Infallible;
use std::path::Path;
use std::{fs, io, io::Read};

/// What `--split-input-file` splits at by default.
pub const MARKER: &str = "// -----";

/// The name of a symbol, given with or without its `@`.
pub fn symbol(given: &str) -> Result<String, Infallible> {
    Ok(given.strip_prefix('@').unwrap_or(given).into())
}

/// MLIR text or bytecode, and what messages call it.
pub struct Source {
    pub name: String,
    /// Text ends with a NUL, which spares the parser a copy.
    pub bytes: Vec<u8>,
}

impl Source {
    /// Reads `path`, or standard input if that is `-`.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = if path == "-" {
            let mut bytes = Vec::new();
            let read = io::stdin().read_to_end(&mut bytes);
            ("<stdin>".to_owned(), read.map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let decoded = |bytes: Vec<u8>| match Module::decode(&bytes) {
            Cow::Owned(decoded) => decoded,
            Cow::Borrowed(_) => bytes,
        };
        let bytes = bytes.map(decoded).and_then(|mut bytes| {
            // Pushing the NUL would ask for twice the room.
            bytes.try_reserve_exact(1)?;
            Ok(bytes)
        });
        let bytes = bytes.map_err(|error| Failure::new(&name, format!("cannot read: {error}")))?;
        Ok(Self::new(name, bytes))
    }

    /// Stands for the bytecode at `path`, which is read in another way.
    pub fn without_text(path: &Path) -> Self {
        Self::new(path.display().to_string(), Module::BYTECODE_START.into())
    }

    fn new(name: String, mut bytes: Vec<u8>) -> Self {
        if !Module::is_bytecode(&bytes) {
            bytes.push(0);
        }
        Self { name, bytes }
    }

    /// Its text. Bytecode has none.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.bytes[..] {
            [text @ .., 0] if !Module::is_bytecode(text) => String::from_utf8_lossy(text),
            _ => Cow::default(),
        }
    }

    /// The parts between the markers. Each starts with blank lines, to keep its line numbers.
    pub fn split(&self, marker: &str) -> impl Iterator<Item = Self> {
        let marker = if marker.is_empty() { MARKER } else { marker };
        let parts: Vec<Vec<u8>> = if Module::is_bytecode(&self.bytes) {
            vec![self.bytes.clone()]
        } else {
            self.text().split(marker).map(Into::into).collect()
        };
        let mut padding = Vec::new();
        parts.into_iter().map(move |part| {
            let padded = [&padding[..], &part].concat();
            padding.extend(part.into_iter().filter(|&byte| byte == b'\n'));
            Self::new(self.name.clone(), padded)
        })
    }

    pub fn parse<'c>(&self, context: &'c Context) -> Result<Module<'c>, Failure> {
        self.reading(|| Module::parse_bytes(context, &self.bytes, &self.name))
            .map_err(|error| Failure::in_source(self, &error))
    }

    /// Frees the resources at the end of its text, once it is parsed. They can take gigabytes, and
    /// no later message shows a line of them. Bytecode has no lines at all.
    pub fn forget_weights(&mut self) {
        let start = match &self.bytes[..] {
            bytes if Module::is_bytecode(bytes) => Some(0),
            [text @ .., 0] if text.trim_ascii_end().ends_with(b"#-}") => {
                memchr::memmem::rfind(text, b"\n{-#")
            }
            _ => None,
        };
        if let Some(start) = start {
            self.bytes.truncate(start);
            self.bytes.push(0);
            self.bytes.shrink_to_fit();
        }
    }

    /// Runs `parse`, and blames this file if MLIR crashes in it.
    pub fn reading<T>(&self, parse: impl FnOnce() -> T) -> T {
        let cause = if Module::is_bytecode(&self.bytes) {
            "the bytecode is damaged"
        } else {
            "an op in it is malformed"
        };
        let message =
            format!("MLIR crashed while reading this file: {cause}, or memory has run out");
        exit_on_crash(&self.name, &message, parse)
    }

    /// Runs `work`, which is `doing` something to this file, and ends the command if MLIR or LLVM crashes.
    pub fn guarding<T>(&self, doing: &str, work: impl FnOnce() -> T) -> T {
        let message = format!("{doing} this file crashed, or ran out of memory");
        exit_on_crash(&self.name, &message, work)
    }
}
