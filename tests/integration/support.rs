//! What many tests share.

use opsmith::prelude::*;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// The module compiled as plain loops, and on the default path.
pub fn both_paths(module: &Module) -> [Program; 2] {
    [Target::host().plain_loops(), Target::host()]
        .map(|target| Program::compile(module, &target).unwrap())
}

/// Runs `program` with `input` on its standard input.
pub fn pipe(program: impl AsRef<Path>, arguments: &[&str], input: &str) -> Output {
    let mut command = Command::new(program.as_ref());
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A program that fails early does not read its input, and its status says so.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    })
}

/// The MLIR that the build uses, as cargo's configuration has it.
pub const MLIR: &str = env!("MLIR_SYS_220_PREFIX");

/// The path of `mlir-opt` or one of its kin. conda-forge keeps FileCheck apart.
pub fn stock_tool(name: &str) -> PathBuf {
    let paths = ["bin", "libexec/llvm"].map(|folder| Path::new(MLIR).join(folder).join(name));
    let found = paths.into_iter().find(|path| path.exists());
    found.unwrap_or_else(|| panic!("{MLIR} has no {name}"))
}

/// What a stock tool such as `mlir-opt` prints for `input`. It must succeed.
pub fn stock(tool: &str, arguments: &[&str], input: &str) -> String {
    let output = pipe(stock_tool(tool), arguments, input);
    assert!(
        output.status.success(),
        "{tool}: {}\n{input}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// A folder of the corpus. If there is none, says that the test is skipped.
pub fn corpus(folder: &str) -> Option<PathBuf> {
    let corpus = std::env::var_os("OPSMITH_CORPUS");
    if corpus.is_none() {
        say_skipped("OPSMITH_CORPUS is not set");
    }
    corpus.map(|corpus| Path::new(&corpus).join(folder))
}

/// A Python that has OpDSL and NumPy. If there is none, the test [lacks a program](lack_program).
pub fn peer_python() -> Option<OsString> {
    let python = std::env::var_os("PEER_PYTHON");
    if python.is_none() {
        lack_program("PEER_PYTHON is not set");
    }
    python
}

/// Whether the program `name` is on `PATH`. If not, the test [lacks a program](lack_program).
pub fn has_program(name: &str) -> bool {
    let is_found = Command::new(name).arg("--version").output().is_ok();
    if !is_found {
        lack_program(&format!("`{name}` is not installed"));
    }
    is_found
}

/// Says that the test is skipped. In CI it fails, since nobody would read that.
fn lack_program(reason: &str) {
    let is_ci = std::env::var("CI").is_ok_and(|value| matches!(&*value, "true" | "1"));
    assert!(
        !is_ci,
        "{reason}, and with CI=true no test may be skipped for that"
    );
    say_skipped(reason);
}

fn say_skipped(reason: &str) {
    // The test harness hides `eprintln!`, but not the stream itself.
    let test = std::thread::current();
    let note = format!("\nskipped {}: {reason}\n", test.name().unwrap_or_default());
    std::io::stderr().write_all(note.as_bytes()).unwrap();
}

/// How many ops of `module` have the name `name`.
pub fn count(module: &Module, name: &str) -> usize {
    count_names(module, |found| found == name)
}

/// How many ops of `module` have a name that starts with `prefix`.
pub fn count_prefixed(module: &Module, prefix: &str) -> usize {
    count_names(module, |found| found.starts_with(prefix))
}

fn count_names(module: &Module, is_counted: impl Fn(&str) -> bool) -> usize {
    module.read(|body| {
        body.ops()
            .flat_map(Op::walk)
            .filter(|op| is_counted(op.name()))
            .count()
    })
}

/// A context that reads TTIR.
pub fn ttir_context() -> Context {
    let context = Context::new();
    for dialect in opsmith::dialects::ttir::dialects() {
        context.register(dialect).unwrap();
    }
    context
}
