//! The `run` command: compiles a file and calls one of its functions on `.npy` arrays.

use crate::input::symbol;
use crate::output::{self, Outputs};
use crate::report::{Failure, tell};
use crate::{bench, model, npy};
use opsmith_builder::{Context, Module, Result};
use opsmith_check::values::{Data, from_output, picked};
use opsmith_codegen::{Output, Parameter, Program, Signature, Target};
use opsmith_transforms::stock::ops::keep_only;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const LLVM_HINT: &str = "; an `llvm.func` counts only if it takes and gives scalars, and there is no public `func.func`";

/// Compile a file for this machine and call one of its functions
///
/// The file is trusted, as any program is: it may call external functions and use raw memory.
#[derive(clap::Args)]
pub struct Run {
    /// MLIR text or bytecode, or `-` for standard input
    file: PathBuf,
    /// The function to call [default: `main`, or the only public function]
    #[arg(long, value_name = "NAME", value_parser = symbol)]
    entry: Option<String>,
    /// The next argument
    #[arg(long = "input", value_name = "X.npy")]
    inputs: Vec<PathBuf>,
    /// Where the next result goes. A result with none is printed
    #[arg(long = "output", value_name = "Y.npy")]
    outputs: Vec<PathBuf>,
    /// The CPU to generate code for, such as `avx2`, if this machine can run that [default: `native`]
    #[arg(long, value_name = "NAME", value_parser = Target::cpu)]
    cpu: Option<Target>,
    /// The most threads that a call uses [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Run each op as plain loops, with no fusion, tiling or vectors
    #[arg(long)]
    plain_loops: bool,
    /// Repeat the call, and end standard output with its times as one line of JSON
    #[arg(long)]
    bench: bool,
    /// Repeat the call, and print the time and GFLOP/s of each fused kernel on standard error
    #[arg(long)]
    profile: bool,
}

impl Run {
    pub fn execute(&self, context: &Context) -> Result<(), Failure> {
        let start = Instant::now();
        let mut hint = "";
        let (mut program, source) = model::compile(&self.file, context, |module| {
            if module.read(|body| body.ops().any(|op| op.name() == "llvm.func")) {
                hint = LLVM_HINT;
            }
            self.compile(module)
        })?;
        let compilation = start.elapsed();

        if program.signatures().next().is_none() {
            let problem = format!("there is no public function to run{hint}");
            return Err(Failure::new(&source.name, problem));
        }
        let wrong_call = |problem| Failure::new(&source.name, problem).wrong_call();
        let chosen = self
            .choose_entry(&program)
            .map_err(|problem| problem + hint);
        let signature = &chosen.map_err(wrong_call)?.clone();
        self.check_counts(signature).map_err(wrong_call)?;
        let inputs = self.read_inputs(signature)?;
        let (results, times) = source
            .guarding("running", || self.call(&mut program, signature, inputs))
            .map_err(|error| Failure::in_source(&source, &error))?;
        flush_c_streams();

        let mut outputs = Outputs::default();
        let (saved, printed) = results.split_at(self.outputs.len());
        for (result, path) in saved.iter().zip(&self.outputs) {
            outputs.write(path, |stream| npy::save(result, stream))?;
        }
        output::print(|stream| {
            // The alternate form leaves out no element.
            for result in printed {
                writeln!(stream, "{result:#}")?;
            }
            if let Some(times) = times {
                writeln!(stream, "{}", bench::summary(times, compilation))?;
            }
            Ok(())
        })?;
        outputs.commit()
    }

    /// The results of one call, and the times of more. A function with no results gives the memrefs
    /// that it writes.
    fn call(
        &self,
        program: &mut Program,
        signature: &Signature,
        mut inputs: Vec<Data>,
    ) -> Result<(Vec<Data>, Option<Vec<Duration>>)> {
        let written = Vec::from_iter(written(signature));
        let mut originals = Vec::new();
        if self.bench || self.profile {
            for &position in &written {
                let failure = format!("cannot copy argument {position} to repeat the call");
                let copy = inputs[position].duplicate();
                originals.push((position, copy.map_err(|error| error.prefixed(&failure))?));
            }
        }
        let arguments: Vec<_> = inputs.iter_mut().map(|input| input.argument()).collect();
        let results: Vec<Output> = program.call(&signature.name, arguments)?;
        let mut repeat =
            |program: &Program| bench::repeat(program, signature, &mut inputs, &originals);
        if self.profile {
            let (times, kernels) = program.profile(&mut repeat);
            tell(&bench::profile(&times?, &kernels, program.remarks()));
        }
        let times = self.bench.then(|| repeat(program)).transpose()?;
        // Each call starts from the same arguments, so the last has written what the first did.
        if results.is_empty() {
            return Ok((picked(inputs, &written), times));
        }
        let results = results.into_iter().map(from_output);
        Ok((results.collect::<Result<_>>()?, times))
    }

    fn compile(&self, mut module: Module) -> Result<Program> {
        keep_only(&mut module, self.entry.as_deref().unwrap_or("main"))?;
        opsmith_transforms::numerics::pass_small_floats_as_f32(&mut module)?;
        let cpu = self.cpu.clone().unwrap_or_else(Target::host);
        let mut target = cpu.threads(self.threads.map_or(0, NonZeroUsize::get));
        if self.plain_loops {
            target = target.plain_loops();
        }
        #[allow(unsafe_code, reason = "`run` trusts its file")]
        // SAFETY: Whoever runs a file vouches for it, as for any program, and the help says so.
        unsafe {
            Program::compile_trusted(&module, &target, &[])
        }
    }

    fn choose_entry<'p>(&self, program: &'p Program) -> Result<&'p Signature, String> {
        let all: Vec<_> = program.signatures().collect();
        let name = match (self.entry.as_deref(), &all[..]) {
            (Some(name), _) => name,
            (None, [only]) => &only.name,
            (None, _) => "main",
        };
        let found = all.iter().find(|signature| signature.name == name);
        found.copied().ok_or_else(|| {
            let names = list(all.iter().map(|signature| &signature.name));
            format!("there is no public function `{name}`; give --entry one of {names}")
        })
    }

    fn check_counts(&self, signature: &Signature) -> Result<(), String> {
        let (name, arguments) = (&signature.name, &signature.arguments);
        if self.inputs.len() != arguments.len() {
            return Err(format!(
                "`{name}` takes ({}), so it needs {} --input, not {}",
                list(arguments.iter().map(|argument| &argument.r#type)),
                arguments.len(),
                self.inputs.len()
            ));
        }
        let results: Vec<&Parameter> = match &signature.results[..] {
            [] => written(signature).map(|at| &arguments[at]).collect(),
            results => results.iter().collect(),
        };
        if self.outputs.len() > results.len() {
            return Err(format!(
                "`{name}` gives ({}), so it takes at most {} --output, not {}",
                list(results.iter().map(|result| &result.r#type)),
                results.len(),
                self.outputs.len()
            ));
        }
        Ok(())
    }

    fn read_inputs(&self, signature: &Signature) -> Result<Vec<Data>, Failure> {
        let read = |(position, (path, parameter)): (usize, (&PathBuf, _))| {
            npy::read(path, parameter).map_err(|problem| {
                let message = format!("argument {position} of `{}`: {problem}", signature.name);
                Failure::new(path.display(), message)
            })
        };
        let pairs = self.inputs.iter().zip(&signature.arguments);
        pairs.enumerate().map(read).collect()
    }
}

/// What the program has printed with `printf` must come before its results.
#[allow(unsafe_code, reason = "Rust has no handle on C's streams")]
fn flush_c_streams() {
    unsafe extern "C" {
        fn fflush(stream: *mut std::ffi::c_void) -> std::ffi::c_int;
    }
    // SAFETY: Null stands for every open stream.
    unsafe { fflush(std::ptr::null_mut()) };
}

/// The positions of the arguments that the function writes.
fn written(signature: &Signature) -> impl Iterator<Item = usize> {
    (0..signature.arguments.len()).filter(|&position| signature.arguments[position].written)
}

fn list(items: impl Iterator<Item = impl std::fmt::Display>) -> String {
    let items: Vec<_> = items.map(|item| format!("`{item}`")).collect();
    items.join(", ")
}
