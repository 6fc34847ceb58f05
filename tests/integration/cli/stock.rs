//! The programs of `tests/stock`, which MLIR 22's own passes get wrong, give their right answers.
//!
//! Each says what MLIR does. It stores and loads a constant where a folder must not see it.

use super::folder::{Folder, success};
use std::path::Path;

const COMMANDS: [&str; 3] = [
    "opsmith run f.mlir",
    "opsmith run f.mlir --plain-loops",
    "opsmith f.mlir --lower-to-affine | opsmith run - --plain-loops",
];

/// The elements of the arrays that `text` lists.
fn elements(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| letter.is_whitespace() || "[],".contains(letter));
    words.filter(|word| !word.is_empty()).collect()
}

#[test]
fn what_stock_passes_get_wrong_is_right_on_every_path() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stock");
    let mut wrong = Vec::new();
    for path in cases.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let source = std::fs::read_to_string(&path).unwrap();
        let right = source
            .lines()
            .find_map(|line| line.strip_prefix("// Right: "))
            .unwrap();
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
