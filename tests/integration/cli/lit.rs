//! Runs the files of `tests/lit`, as LLVM's lit does.
//!
//! A `// RUN:` line is `[not] TOOL ARGUMENTS [2>&1] | FileCheck ARGUMENTS`, or either half.
//! The tool is `opsmith` or `demo-opt`, `%s` is the file, and `%t` is a temporary one.

use super::demo::tool;
use super::folder::{Folder, OPSMITH};
use crate::support::{corpus, stock};
use std::fs;
use std::path::Path;

fn run(line: &str, file: &str, temporary: &str) {
    let words = |text: &str| -> Vec<_> {
        let words = shlex::split(text).unwrap().into_iter();
        words
            .map(|word| word.replace("%s", file).replace("%t", temporary))
            .collect()
    };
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
        "opsmith" | "ttmlir-opt" => crate::support::pipe(OPSMITH, &command[1..], ""),
        "FileCheck" => return drop(stock("FileCheck", &command[1..], "")),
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

/// Runs each file in `folder`, unless it is marked as unsupported. Returns how many ran.
fn run_folder(folder: &Path) -> usize {
    let mut count = 0;
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        if text.contains("// UNSUPPORTED:") {
            continue;
        }
        let lines: Vec<_> = text
            .lines()
            .filter_map(|line| line.strip_prefix("// RUN:"))
            .collect();
        assert!(!lines.is_empty(), "{} has no RUN line", path.display());
        let scratch = tempfile::tempdir().unwrap();
        let temporary = scratch.path().join("output");
        for line in lines {
            run(line, path.to_str().unwrap(), temporary.to_str().unwrap());
        }
        count += 1;
    }
    count
}

#[test]
fn each_file_passes_its_run_lines() {
    assert!(run_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lit")) > 0);
}

#[test]
fn each_test_of_the_ttir_passes_passes_its_run_lines() {
    let suites = ["ttir/passes", "ttir-more/passes"]
        .into_iter()
        .filter_map(corpus);
    for folder in suites.flat_map(|passes| fs::read_dir(passes).unwrap()) {
        assert!(run_folder(&folder.unwrap().path()) > 0);
    }
}
