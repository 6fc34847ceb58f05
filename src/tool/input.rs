//! Reads the MLIR file of a command.

use super::report::Failure;
use crate::{Context, Module};
use std::path::Path;
use std::{fs, io, io::Read};

/// MLIR text, and what messages call it.
pub struct Source {
    pub name: String,
    pub text: String,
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
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        Ok(Self { name, text })
    }

    pub fn parse<'c>(&self, context: &'c Context) -> Result<Module<'c>, Failure> {
        Module::parse_named(context, &self.text, &self.name)
            .map_err(|error| Failure::in_source(self, &error))
    }
}
