//! The `compile` command: writes a file's functions as an object file and a C header.

use crate::output::Outputs;
use crate::report::Failure;
use crate::{Tool, model};
use opsmith_codegen::{Object, Target};
use std::path::{Path, PathBuf};

/// Write an object file and a C header, which link with only libc and libm
///
/// The file is trusted, as any program is: it may call external functions and use raw memory.
#[derive(clap::Args)]
pub struct Compile {
    /// MLIR text or bytecode, or `-` for standard input
    file: PathBuf,
    /// Where the object file goes
    #[arg(short, long, value_name = "NAME.o")]
    output: PathBuf,
    /// Where the header goes [default: beside the object file, ending in `.h`]
    #[arg(long, value_name = "NAME.h")]
    header: Option<PathBuf>,
    /// Also write the same declarations in Rust
    #[arg(long, value_name = "NAME.rs")]
    bindings: Option<PathBuf>,
    /// What each exported symbol starts with [default: the object file's name]
    #[arg(long)]
    name: Option<String>,
    /// `avx2`, `avx512`, `neon`, `generic`, or LLVM's name of a CPU [default: `native`, or with
    /// --triple `generic`]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// The architecture and system, such as `aarch64-linux-gnu` [default: this machine's]
    #[arg(long)]
    triple: Option<String>,
    /// Compile each op as plain loops, with no fusion, tiling or vectors
    #[arg(long)]
    plain_loops: bool,
}

impl Compile {
    pub fn execute(&self, tool: &Tool) -> Result<(), Failure> {
        let target = self.target().map_err(|error| tool.wrong_call(error))?;
        if self.output == Path::new("-") && (self.name.is_none() || self.header.is_none()) {
            return Err(tool.wrong_call("an object on standard output needs --name and --header"));
        }
        let stem = self.output.file_stem().unwrap_or_default();
        let stem = stem.to_string_lossy().replace(['-', '.', ' '], "_");
        let name = self.name.as_ref().unwrap_or(&stem);

        let (object, _) = model::compile(&self.file, &tool.context()?, |module| {
            Object::compile_trusted(&module, &target, name)
        })?;

        let beside = self.output.with_extension("h");
        let files = [
            (Some(&self.output), object.bytes()),
            (
                self.header.as_ref().or(Some(&beside)),
                object.header().as_bytes(),
            ),
            (self.bindings.as_ref(), object.bindings().as_bytes()),
        ];
        let mut outputs = Outputs::default();
        for (path, content) in files {
            if let Some(path) = path {
                outputs.write(path, |stream| stream.write_all(content))?;
            }
        }
        outputs.commit()
    }

    fn target(&self) -> opsmith_builder::Result<Target> {
        let mut target = match (&self.triple, self.cpu.as_deref()) {
            (Some(triple), cpu) => Target::new(triple, cpu.unwrap_or("generic"))?,
            (None, Some(cpu)) => Target::cpu(cpu)?,
            (None, None) => Target::host(),
        };
        if self.plain_loops {
            target = target.plain_loops();
        }
        Ok(target)
    }
}
