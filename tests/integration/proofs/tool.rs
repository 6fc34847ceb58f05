//! The command `prove`.

use super::rules;
use crate::cli::folder::{OPSMITH, success};
use crate::support::pipe;
use opsmith::prelude::*;
use std::process::{Command, ExitCode};

#[test]
fn run_reproduces_a_counterexample() {
    let folder = tempfile::tempdir().unwrap();
    let tool = || {
        Tool::new("my-opt")
            .pass(rules::assuming_too_little)
            .pass(rules::ordered)
    };
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    assert_eq!(
        tool().main_with(["prove", "ordered", "--extra-time=0"]),
        ExitCode::SUCCESS
    );
    assert_eq!(
        tool().main_with([
            "prove",
            "assuming-too-little",
            "--counterexamples",
            &path("")
        ]),
        ExitCode::FAILURE
    );
    assert_eq!(tool().main_with(["prove", "orderd"]), ExitCode::from(2));
    let run = |entry| {
        success(pipe(
            OPSMITH,
            &[
                "run",
                &path("2/functions.mlir"),
                "--entry",
                entry,
                "--input",
                &path("2/argument-0.npy"),
            ],
            "",
        ))
    };
    assert_eq!([run("before"), run("after")], ["0\n", "-1\n"]);
}

#[test]
fn each_rule_has_one_line_with_its_place() {
    let lines = success(pipe(
        OPSMITH,
        &["prove", "simplify_accesses", "--extra-time=0"],
        "",
    ));
    let lines = Vec::from_iter(lines.lines());
    assert!(
        lines.len() == 2 && lines[0].starts_with("proved `math::fpowi"),
        "{lines:?}"
    );
    assert!(
        lines
            .iter()
            .all(|it| it.contains("(codegen/src/fuse/cleanup.rs:")),
        "{lines:?}"
    );
}

#[test]
fn without_the_solver_it_says_how_to_get_it() {
    let output = Command::new(OPSMITH)
        .arg("prove")
        .env("OPSMITH_Z3", "no-such-solver")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("`apt-get install z3`")
    );
}
