//! Runs the files of `tests/lit`, as LLVM's lit does.
//!
//! A `// RUN:` line is `[not] TOOL ARGUMENTS [2>&1] | FileCheck ARGUMENTS`, or only the first half.
//! The tool is `opsmith` or `demo-opt`, and `%s` is the file.

use super::demo::tool;
use super::folder::{Folder, OPSMITH};
use crate::support::stock;
use std::fs;
use std::path::Path;

fn run(line: &str, file: &str) {
    let words =
        |text: &str| shlex::split(&text.replace("%s", &shlex::try_quote(file).unwrap())).unwrap();
    let (command, check) = line
        .split_once("| FileCheck")
        .map_or((line, None), |(command, check)| (command, Some(check)));
    let (must_fail, is_merged) = (
        command.trim_start().starts_with("not "),
        command.contains("2>&1"),
    );
    let command = words(&command.replace("2>&1", ""));
    let command: Vec<_> = command
        .iter()
        .skip(must_fail.into())
        .map(String::as_str)
        .collect();
    let output = match command[0] {
        "demo-opt" => tool(&Folder::new(""), &command[1..]),
        "opsmith" => crate::support::pipe(OPSMITH, &command[1..], ""),
        other => panic!("{file}: no tool is called {other}"),
    };
    let [printed, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(
        output.status.code(),
        Some(must_fail.into()),
        "{file}: {line}\n{errors}"
    );
    assert!(is_merged || errors.is_empty(), "{file}: {line}\n{errors}");
    if let Some(check) = check {
        let check = words(check);
        stock(
            "FileCheck",
            &check.iter().map(String::as_str).collect::<Vec<_>>(),
            &(errors + &printed),
        );
    }
}

#[test]
fn each_file_passes_its_run_lines() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lit")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let lines: Vec<_> = text
            .lines()
            .filter_map(|line| line.strip_prefix("// RUN:"))
            .collect();
        assert!(!lines.is_empty(), "{} has no RUN line", path.display());
        lines
            .into_iter()
            .for_each(|line| run(line, path.to_str().unwrap()));
    }
}
