//! A program that ships should not need MLIR. This compiles a module to an object file for C or Rust.

pub mod cpu;
mod declarations;
mod interface;
mod support;
mod wide;

pub use interface::check_name;
pub use support::c_string;

use crate::llvm::emit::{Support, emit};
use crate::pipeline::{Lowered, lower};
use crate::safety::Trust;
use crate::target::Target;
use interface::Interface;
use opsmith_builder::{Error, ErrorKind, Module, Result};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, io};

/// The public functions of a module as an object file, with their declarations for C and for Rust.
///
/// The object needs only libc and libm. It exports `NAME_FUNCTION` for each function, and
/// `NAME_status_message`. The header says how to call them.
pub struct Object {
    name: String,
    bytes: Vec<u8>,
    header: String,
    bindings: String,
}

impl Object {
    /// Compiles `module`, which is left as it is, with the same allow-list and checks as
    /// [`Program::compile`](crate::Program::compile). `name` starts each exported symbol.
    ///
    /// # Errors
    ///
    /// If the module does not verify, is refused, cannot be lowered or has no public function, if
    /// `name` is no C identifier, or if the C name of a function is taken.
    pub fn compile(module: &Module, target: &Target, name: &str) -> Result<Self> {
        Self::new(module, target, name, Trust::Checked)
    }

    /// [`compile`](Self::compile), with no allow-list. External functions are left to the linker.
    ///
    /// Whoever calls the object vouches for the module, as for
    /// [`Program::compile_trusted`](crate::Program::compile_trusted).
    ///
    /// # Errors
    ///
    /// As `compile`, but nothing is refused.
    pub fn compile_trusted(module: &Module, target: &Target, name: &str) -> Result<Self> {
        Self::new(module, target, name, Trust::Vouched)
    }

    fn new(module: &Module, target: &Target, name: &str, trust: Trust) -> Result<Self> {
        check_name(name)?;
        let mut lowered = lower(module, target, trust)?;
        let interface = Interface::new(name, module, &lowered)?;
        let wrappers = support::wrappers(&interface, &lowered.failures, target);
        let parts = [wrappers.as_bytes(), opsmith_runtime::BITCODE];
        Ok(Self {
            name: name.into(),
            bytes: machine_code(
                &mut lowered,
                target,
                &parts,
                &Vec::from_iter(interface.symbols()),
            )?,
            header: declarations::header(&interface, target),
            bindings: declarations::bindings(&interface),
        })
    }

    /// The object file, in the format of the target's system.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The header, for C99 or C++.
    pub fn header(&self) -> &str {
        &self.header
    }

    /// The same declarations in Rust, for `include!`.
    pub fn bindings(&self) -> &str {
        &self.bindings
    }

    /// Writes `NAME.o`, `NAME.h` and `NAME.rs` in `folder`, and returns the path of the first.
    ///
    /// # Errors
    ///
    /// If a file cannot be written. The error names it.
    pub fn write(&self, folder: impl AsRef<Path>) -> io::Result<PathBuf> {
        let write = |extension, content: &[u8]| {
            let path = folder.as_ref().join(&self.name).with_extension(extension);
            if let Err(error) = fs::write(&path, content) {
                let kind = error.kind();
                let message = format!("cannot write {}: {error}", path.display());
                let error = Error::new(ErrorKind::Io, message).with_source(error);
                return Err(io::Error::new(kind, error));
            }
            Ok(path)
        };
        write("h", self.header.as_bytes())?;
        write("rs", self.bindings.as_bytes())?;
        write("o", &self.bytes)
    }

    /// For a `build.rs`: [writes](Self::write) the files in `OUT_DIR`, and tells Cargo to link the
    /// object into whatever uses the crate.
    ///
    /// # Errors
    ///
    /// If `OUT_DIR` is not set, or a file cannot be written.
    pub fn add_to_crate(&self) -> io::Result<()> {
        let Some(folder) = env::var_os("OUT_DIR").map(PathBuf::from) else {
            let problem = "OUT_DIR is not set, so this is no build script";
            return Err(io::Error::other(problem));
        };
        self.write(&folder)?;
        println!("cargo::rustc-link-search=native={}", folder.display());
        // Only an archive can be bundled into a library, so the linker gets the file itself.
        let name = &self.name;
        println!("cargo::rustc-link-lib=static:-bundle,+verbatim={name}.o");
        Ok(())
    }
}

/// The object file of `lowered` and of `parts`, which are LLVM IR or bitcode.
pub fn machine_code(
    lowered: &mut Lowered,
    target: &Target,
    parts: &[&[u8]],
    exports: &[&str],
) -> Result<Vec<u8>> {
    let builtins = &(support::builtins(target) + &lowered.module.edit(wide::call_helpers)?);
    let support = Support {
        parts,
        builtins,
        exports,
        data: &lowered.data,
    };
    Ok(emit(&mut lowered.module, target, support)?.bytes().into())
}

impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Object")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
