//! The folder that gets the outputs for one file.

use crate::output::Outputs;
use crate::report::Failure;
use opsmith_builder::ir::Style;
use opsmith_builder::pass::{Observer, PipelineStep};
use opsmith_builder::{Module, Result};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct Folder {
    pub path: PathBuf,
    /// The input's name without its extension.
    name: String,
    input: Option<PathBuf>,
    outputs: Outputs,
}

impl Folder {
    /// The folder for `input` inside `parent`. It is made with its first file.
    pub fn new(parent: &Path, input: &Path) -> Result<Self, Failure> {
        let stem = if input == "-" {
            Some("stdin".as_ref())
        } else {
            input.file_stem()
        };
        let Some(stem) = stem.filter(|&stem| stem != "." && stem != "..") else {
            let problem = "its name cannot be that of a folder; rename it";
            return Err(Failure::new(input.display(), problem));
        };
        Ok(Self {
            path: parent.join(stem),
            name: stem.to_string_lossy().into_owned(),
            input: input.canonicalize().ok(),
            outputs: Outputs::default(),
        })
    }

    /// Writes a file, which takes its place on [`commit`](Self::commit).
    pub fn write(
        &mut self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        fs::create_dir_all(&self.path).map_err(|error| {
            let problem = format!("cannot make the folder: {error}; --out-dir names another place");
            Failure::new(self.path.display(), problem)
        })?;
        let path = self.path.join(name);
        if self.input.is_some() && path.canonicalize().ok() == self.input {
            let problem = "an output would replace this input; give another --out-dir";
            return Err(Failure::new(path.display(), problem));
        }
        self.outputs.write(&path, content)
    }

    pub fn commit(self) -> Result<(), Failure> {
        self.outputs.commit()
    }
}

/// Watches the passes, and writes the IR after each if it has a folder.
pub struct Dumps {
    pub folder: Option<Folder>,
    pub written: Result<(), Failure>,
}

impl<'c> Observer<'c> for Dumps {
    fn after(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        if let (Some(folder), Ok(())) = (&mut self.folder, &self.written) {
            let short = match step.name() {
                "ttir-to-ttir-decomposition" => "decomposition",
                name => name.strip_prefix("ttir-").unwrap_or(name),
            };
            let name = format!("{}.{short}.mlir", folder.name);
            self.written = folder.write(&name, |stream| module.write(stream, Style::default()));
        }
        Ok(())
    }
}
