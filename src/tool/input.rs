//! Reads the MLIR file of a command.

use super::report::Failure;
use crate::{Context, Module};
use std::borrow::Cow;
use std::path::Path;
use std::{fs, io, io::Read};

/// What `--split-input-file` splits at.
pub const MARKER: &str = "// -----";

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
        let bytes = bytes.map_err(|error| Failure::new(&name, format!("cannot read: {error}")))?;
        let has_mark = encoding_rs::Encoding::for_bom(&bytes).is_some();
        let decoded = has_mark.then(|| {
            encoding_rs::UTF_8
                .decode(&bytes)
                .0
                .into_owned()
                .into_bytes()
        });
        Ok(Self::new(name, decoded.unwrap_or(bytes)))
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
    pub fn split(&self) -> Vec<Self> {
        if Module::is_bytecode(&self.bytes) {
            return vec![Self::new(self.name.clone(), self.bytes.clone())];
        }
        let mut lines = 0;
        let part = |text: &str| {
            let padded = "\n".repeat(lines) + text;
            lines += text.matches('\n').count();
            Self::new(self.name.clone(), padded.into_bytes())
        };
        self.text().split(MARKER).map(part).collect()
    }

    pub fn parse<'c>(&self, context: &'c Context) -> Result<Module<'c>, Failure> {
        Module::parse_bytes(context, &self.bytes, &self.name)
            .map_err(|error| Failure::in_source(self, &error))
    }
}
