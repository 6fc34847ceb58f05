//! The programs of `tests/stock`, which MLIR 22's own passes get wrong, give their right answers.
//!
//! Each says what MLIR does. It stores and loads a constant where a folder must not see it.
//! Most also name the stock passes that are at fault, and what comes of those: a wrong answer, a part
//! of an error, or a crash.

use super::folder::{Folder, OPSMITH, success};
use crate::support::{pipe, stock_tool};
use std::path::{Path, PathBuf};

const COMMANDS: [&str; 3] = [
    "opsmith run f.mlir",
    "opsmith run f.mlir --plain-loops",
    "opsmith f.mlir --lower-to-affine | opsmith run - --plain-loops",
];

/// What `BUFFERIZE` stands for in a list of stock passes.
const BUFFERIZE: &str = "convert-elementwise-to-linalg, one-shot-bufferize{bufferize-function-boundaries \
    allow-return-allocs-from-loops allow-unknown-ops function-boundary-type-conversion=identity-layout-map}";

/// What `TOSA` stands for there.
const TOSA: &str = "func.func(tosa-to-scf, tosa-to-linalg-named, tosa-to-linalg), \
    tosa-to-arith{include-apply-rescale=true}, tosa-to-tensor";

fn programs() -> impl Iterator<Item = (PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stock");
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

/// What follows `// name: ` on a line of `source`.
fn field<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let start = format!("// {name}: ");
    source.lines().find_map(|line| line.strip_prefix(&start))
}

/// The elements of the arrays that `text` lists.
fn elements(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| letter.is_whitespace() || "[],".contains(letter));
    words.filter(|word| !word.is_empty()).collect()
}

#[test]
fn what_stock_passes_get_wrong_is_right_on_every_path() {
    let mut wrong = Vec::new();
    for (path, source) in programs() {
        let right = field(&source, "Right").unwrap();
        let folder = Folder::new(&source);
        for command in COMMANDS {
            let found = success(folder.shell(command));
            if elements(&found) != elements(right) {
                wrong.push(format!("{}: `{command}` gives {found}", path.display()));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
}

/// Runs `passes` in `mlir-opt`, and what they make as plain loops. Gives the answer, or else the error.
fn stock_outcome(source: &str, passes: &str) -> Result<String, String> {
    let passes = passes.replace("BUFFERIZE", BUFFERIZE).replace("TOSA", TOSA);
    let pipeline = format!("--pass-pipeline=builtin.module({passes})");
    let mut output = pipe(
        stock_tool("mlir-opt"),
        &[&pipeline, "--disable-symbolication"],
        source,
    );
    if output.status.success() {
        let lowered = String::from_utf8(output.stdout).unwrap();
        output = pipe(OPSMITH, &["run", "-", "--plain-loops"], &lowered);
    }
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(_) => Err(String::from_utf8(output.stderr).unwrap()),
        None => Err("crash".into()),
    }
}

/// If this fails with a later MLIR, the workaround for that program may be able to go.
#[test]
fn stock_passes_still_have_each_fault() {
    let (mut tried, mut changed) = (0, Vec::new());
    for (path, source) in programs() {
        let Some(passes) = field(&source, "Stock passes") else {
            continue;
        };
        let [right, known] = ["Right", "Stock outcome"].map(|name| field(&source, name).unwrap());
        assert_ne!(elements(known), elements(right), "{}", path.display());
        let found = stock_outcome(&source, passes);
        let is_as_known = match &found {
            Ok(answer) => elements(answer) == elements(known),
            Err(error) => error
                .lines()
                .next()
                .is_some_and(|line| line.contains(known)),
        };
        if !is_as_known {
            changed.push(format!("{}: `{passes}` gives {found:?}\n", path.display()));
        }
        tried += 1;
    }
    assert!(tried > 0 && changed.is_empty(), "{}", changed.concat());
}
