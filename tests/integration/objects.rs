//! Other CPUs, and object files that link without MLIR.

mod dots;
mod libc;
mod libraries;
mod linking;
mod names;
mod targets;

use opsmith::prelude::*;
use std::path::Path;
use std::process::Command;

fn kernels(context: &Context) -> Module<'_> {
    Module::parse_named(
        context,
        include_str!("objects/kernels.mlir"),
        "kernels.mlir",
    )
    .unwrap()
}

/// The standard output of the command `line`, which must succeed in `folder`.
#[track_caller]
fn run(folder: impl AsRef<Path>, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let output = Command::new(&words[0])
        .args(&words[1..])
        .current_dir(folder)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{line}: {}\n{errors}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

/// What an LLVM tool such as `llvm-nm` prints about `object`.
fn inspect(object: &Object, tool: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = object.write(&folder).unwrap();
    run(
        &folder,
        &format!("{:?}/bin/{tool} {path:?}", crate::support::MLIR),
    )
}
