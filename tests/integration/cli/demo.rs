//! The demo tool, with passes of the tests' own.
//!
//! This test binary stands in for it, to spare linking MLIR once more.

use crate::demo_opt::{demo, simplify};
use opsmith::dialects::arith;
use opsmith::prelude::*;
use std::process::{Command, ExitCode, Output};

const ARGUMENTS: &str = "OPSMITH_DEMO_ARGUMENTS";

/// Ends what the test harness prints before the tool starts.
const START: &str = "<tool>";

/// Marks each function.
#[pass]
pub fn mark(
    func: &mut Func,
    /// What the mark says.
    #[default("seen")]
    text: &str,
    sizes: Vec<usize>,
) -> Result<()> {
    let builder = func.builder();
    builder.set_attribute(
        func.op(),
        "demo.mark",
        builder.string_attribute(&format!("{text}{sizes:?}")),
    )
}

/// Adds a function.
#[pass]
pub fn add_function(module: &mut Module) -> Result<()> {
    module.func("added", [scalar::<f32>()], |f, [x]| {
        f.emit(arith::negf(x))?;
        Ok([x])
    })
}

/// Calls itself until its thread has no stack left.
#[pass]
pub fn overflow(_: &mut Func) {
    fn descend(depth: u64) -> u64 {
        let frame = std::hint::black_box([depth; 64]);
        if depth == u64::MAX {
            0
        } else {
            descend(depth + 1) ^ std::hint::black_box(frame)[0]
        }
    }
    descend(0);
}

/// Runs the tool in `folder`.
pub fn tool(folder: &super::folder::Folder, arguments: &[&str]) -> Output {
    let mut output = Command::new(std::env::current_exe().unwrap())
        .args([
            "--exact",
            "cli::demo::a_tool_has_its_own_name",
            "--nocapture",
        ])
        .env(ARGUMENTS, serde_json::json!(arguments).to_string())
        .current_dir(folder.path("."))
        .output()
        .unwrap();
    let start = output
        .stdout
        .windows(START.len())
        .position(|part| part == START.as_bytes())
        .unwrap();
    output.stdout.drain(..start + START.len());
    output
}

#[test]
fn a_tool_has_its_own_name() {
    if let Ok(arguments) = std::env::var(ARGUMENTS) {
        // A crash would lose what is not flushed.
        print!("{START}");
        std::io::Write::flush(&mut std::io::stdout()).unwrap();
        let status = Tool::new("demo-opt")
            .dialect(demo::dialect())
            .pass(simplify)
            .pass(mark)
            .pass(add_function)
            .pass(overflow)
            .main_with(serde_json::from_str::<Vec<String>>(&arguments).unwrap());
        std::io::Write::flush(&mut std::io::stdout()).unwrap();
        std::process::exit(
            (0..=2)
                .find(|&code| ExitCode::from(code) == status)
                .unwrap()
                .into(),
        );
    }
    let version = super::folder::success(tool(&super::folder::Folder::new(""), &["--version"]));
    assert!(version.starts_with("demo-opt "), "{version}");
}
