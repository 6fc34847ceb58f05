//! Reads a file that is to be compiled, with no more copies of its weights than that needs.

use crate::input::Source;
use crate::progress;
use crate::report::{Failure, exit_on_crash};
use opsmith_builder::{Context, Module, Result};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

const CHANGED: &str = "the file changed while it was being compiled";

/// Gives `compile` the module in the file at `path`. Also returns the file, without its weights.
pub fn compile<T>(
    path: &Path,
    context: &Context,
    compile: impl FnOnce(Module) -> Result<T>,
) -> Result<(T, Source), Failure> {
    if let Some(file) = open_bytecode(path) {
        let source = Source::without_text(path);
        let compiled = progress::showing(&source.name, || mapped(&file, &source, context, compile));
        return Ok((compiled?, source));
    }
    let mut source = Source::read(path)?;
    let compiled = progress::showing(&source.name.clone(), || {
        let module = source.parse(context)?;
        source.forget_weights();
        let compiled = source.guarding("compiling", || compile(module));
        compiled.map_err(|error| Failure::in_source(&source, &error))
    });
    Ok((compiled?, source))
}

/// A pipe is not opened, since that could end its writer.
fn open_bytecode(path: &Path) -> Option<File> {
    if path == "-" || !fs::metadata(path).ok()?.is_file() {
        return None;
    }
    let (file, mut start) = (File::open(path).ok()?, [0; 4]);
    file.read_exact_at(&mut start, 0).ok()?;
    Module::is_bytecode(&start).then_some(file)
}

fn mapped<T>(
    file: &File,
    source: &Source,
    context: &Context,
    compile: impl FnOnce(Module) -> Result<T>,
) -> Result<T, Failure> {
    let version = || {
        let facts = file.metadata().ok()?;
        Some((facts.len(), facts.modified().ok()))
    };
    let first = version();
    #[allow(unsafe_code, reason = "a command trusts its file")]
    // SAFETY: The file is read only within this function. If it is shortened meanwhile, the command ends
    // with a message. If it is written, what was compiled is thrown away.
    let module = source.reading(|| unsafe { Module::map_file(context, file, &source.name) });
    let message = format!("compiling this file crashed, or ran out of memory, or {CHANGED}");
    let compiled = exit_on_crash(&source.name, &message, || compile(module?));
    if version() != first {
        return Err(Failure::new(&source.name, CHANGED));
    }
    compiled.map_err(|error| Failure::in_source(source, &error))
}
