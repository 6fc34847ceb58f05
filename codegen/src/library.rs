//! A crate that uses an op should need neither MLIR nor `unsafe`. This generates safe functions, and their code for each CPU.

mod bindings;
mod export;
mod glue;

pub use export::Export;

use crate::object::{check_name, machine_code};
use crate::pipeline::lower;
use crate::safety::Trust;
use crate::target::{Target, unfit};
use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};
use export::Exported;
use opsmith_builder::{Context, Error, ErrorKind, Module, Result};
use opsmith_runtime::shipped::INTERFACE;
use opsmith_runtime::shipped::manifest::{self, Entry, Kind, checksum};
use std::collections::BTreeSet;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, panic, thread};

/// The CPUs that get code on x86-64, the fastest first. Other architectures have only the last.
const CPUS: [&str; 3] = ["avx512", "avx2", "generic"];

/// Ops that a crate ships as safe functions. At run time it needs only the crate `opsmith-runtime`.
#[derive(Clone, Debug)]
#[must_use = "a library does nothing until it is added to a crate or published"]
pub struct Library {
    name: String,
    exports: Vec<Export>,
    sources: Vec<String>,
}

fn failed(action: &str, path: &Path, error: std::io::Error) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("cannot {action} {}: {error}", path.display()),
    )
    .with_source(error)
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, content))
        .map_err(|error| failed("write", path, error))
}

/// Removes the archives that the manifest in `folder` lists for other triples than `kept`.
fn remove_dropped(folder: &Path, kept: &[&str]) -> Result<()> {
    let earlier = fs::read_to_string(folder.join(manifest::FILE)).unwrap_or_default();
    for triple in manifest::triples(&earlier) {
        let path = folder.join(format!("{triple}.a"));
        if !kept.contains(&triple) && path.parent() == Some(folder) && path.exists() {
            fs::remove_file(&path).map_err(|error| failed("remove", &path, error))?;
        }
    }
    Ok(())
}

impl Library {
    /// A library with no ops. Its functions will be in the file `NAME.rs`.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            exports: Vec::new(),
            sources: Vec::new(),
        }
    }

    /// Adds the functions of one op.
    pub fn export(mut self, export: Export) -> Self {
        self.exports.push(export);
        self
    }

    /// Names a file that the ops are written in, by its path from the root of the package. If it changes after
    /// [`publish`](Self::publish), the package does not build until it is published again.
    pub fn source(mut self, path: &str) -> Self {
        self.sources.push(path.into());
        self
    }

    /// For a `build.rs`: compiles the ops for Cargo's target, has Cargo link them, and writes their functions to
    /// `NAME.rs` in `OUT_DIR`.
    ///
    /// # Errors
    ///
    /// As [`publish`](Self::publish), outside a build script, and for a second library with the same name.
    pub fn add_to_crate(&self) -> Result<()> {
        static ADDED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        // Some file systems ignore case.
        if ADDED
            .lock()
            .is_ok_and(|mut added| !added.insert(self.name.to_lowercase()))
        {
            return Err(unfit(format!(
                "the crate has a library `{}` already",
                self.name
            )));
        }
        let converted =
            |error: opsmith_runtime::Error| Error::new(ErrorKind::Io, error.to_string());
        let package =
            PathBuf::from(manifest::variable("OUT_DIR").map_err(converted)?).join("opsmith");
        let target = manifest::variable("TARGET").map_err(converted)?;
        Self {
            sources: Vec::new(),
            ..self.clone()
        }
        .publish(&package, &[&target])?;
        manifest::link_from(&package, &self.name)
            .map(drop)
            .map_err(converted)
    }

    /// Writes the functions, and their code for each of Cargo's `triples`, to the folder `NAME` of `package`. That
    /// package's `build.rs` then calls `opsmith_runtime::link`, and needs no MLIR.
    ///
    /// # Errors
    ///
    /// If an export does not fit its op, a triple is not supported, or a file cannot be read or written. Nothing is
    /// written unless all has compiled.
    pub fn publish(&self, package: impl AsRef<Path>, triples: &[&str]) -> Result<()> {
        let (package, name) = (package.as_ref(), &self.name);
        check_name(name)?;
        if self.exports.is_empty() || triples.is_empty() {
            return Err(unfit(format!(
                "the library `{name}` needs at least one op and one target"
            )));
        }
        let mut lines = vec![format!("{} {INTERFACE}", manifest::HEADING)];
        for source in &self.sources {
            let path = package.join(source);
            let content = fs::read(&path).map_err(|error| failed("read", &path, error))?;
            lines.push(Entry::new(Kind::Source, source, &content).to_string());
        }
        let context = Context::new();
        let (module, functions) = self.module(&context)?;
        let prefix = self.prefix(&module, &functions);
        let text = bindings::text(name, &prefix, &functions);
        let mut files = vec![(
            Kind::Bindings,
            format!("{name}/bindings.rs"),
            text.into_bytes(),
        )];
        for (position, triple) in triples.iter().enumerate() {
            if triples[..position].contains(triple) {
                continue;
            }
            let archive = self.archive(triple, &prefix)?;
            files.push((Kind::Archive(triple), format!("{name}/{triple}.a"), archive));
        }
        for (kind, path, content) in &files {
            write(&package.join(path), content)?;
            lines.push(Entry::new(*kind, path, content).to_string());
        }
        let folder = package.join(name);
        remove_dropped(&folder, triples)?;
        write(
            &folder.join(manifest::FILE),
            (lines.join("\n") + "\n").as_bytes(),
        )
    }

    fn module<'c>(&self, context: &'c Context) -> Result<(Module<'c>, Vec<Exported>)> {
        let (mut module, mut functions) = (Module::new(context), Vec::new());
        for export in &self.exports {
            module.edit(|builder| export.define(builder, &mut functions))?;
        }
        Ok((module, functions))
    }

    /// What starts each symbol. It stands for all that the code does, so bindings link only with their own objects.
    fn prefix(&self, module: &Module, functions: &[Exported]) -> String {
        let bindings = bindings::text(&self.name, "", functions);
        let identity = format!("{}{module}{bindings}", env!("CARGO_PKG_VERSION"));
        format!(
            "opsmith_{}_{:08x}",
            self.name,
            checksum(Kind::Bindings, identity.as_bytes())
        )
    }

    /// A linker takes each object once from archives, even if two crates have the same library.
    fn archive(&self, triple: &str, prefix: &str) -> Result<Vec<u8>> {
        let generic = Target::new(triple, "generic")?;
        let cpus = if generic.is_x86() {
            &CPUS[..]
        } else {
            &CPUS[2..]
        };
        let member = |(cpu, object)| {
            NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, format!("{prefix}_{cpu}.o"))
        };
        let members = Vec::from_iter(
            cpus.iter()
                .zip(self.objects(triple, cpus, prefix)?)
                .map(member),
        );
        let kind = if generic.is_apple() {
            ArchiveKind::Darwin
        } else {
            ArchiveKind::Gnu
        };
        let mut archive = Cursor::new(Vec::new());
        write_archive_to_stream(&mut archive, &members, kind, false, Some(false))
            .map_err(|error| failed("write", Path::new(triple), error))?;
        Ok(archive.into_inner())
    }

    fn objects(&self, triple: &str, cpus: &[&str], prefix: &str) -> Result<Vec<Vec<u8>>> {
        thread::scope(|scope| {
            let compile = |&cpu| {
                scope.spawn(move || {
                    self.object(&Target::new(triple, cpu)?, &format!("{prefix}_{cpu}"))
                })
            };
            let threads = Vec::from_iter(cpus.iter().map(compile));
            threads
                .into_iter()
                .map(|it| {
                    it.join()
                        .unwrap_or_else(|payload| panic::resume_unwind(payload))
                })
                .collect()
        })
    }

    fn object(&self, target: &Target, symbol: &str) -> Result<Vec<u8>> {
        let context = Context::new();
        let (module, functions) = self.module(&context)?;
        let mut lowered = lower(&module, target, Trust::Checked)?;
        for (exported, signature) in functions.iter().zip(&lowered.signatures) {
            exported.function.check_compiled(signature)?;
        }
        let glue = glue::text(symbol, &lowered, target);
        machine_code(&mut lowered, target, &[glue.as_bytes()], &[symbol])
    }
}
