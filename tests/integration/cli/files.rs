//! MLIR files as people save them.

use super::folder::*;
use opsmith::{Context, Module};

const CLEAN: &str = "// Größe 层
func.func @\"größe\"() -> f32 attributes {note = \"café\"} {
  %x = arith.constant 1.5 : f32 // anderthalb
  return %x : f32
}
";

/// The same text, saved in each way.
fn variants(text: &str) -> [Vec<u8>; 5] {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        windows.into(),
        text.trim_end().into(),
    ]
}

#[test]
fn each_gives_the_result_of_the_clean_file() {
    let printed = |file: &[u8]| {
        Module::parse_bytes(&Context::new(), file, "f")
            .unwrap()
            .to_string()
    };
    for file in variants(CLEAN) {
        assert_eq!(printed(&file), printed(CLEAN.as_bytes()));
        assert_eq!(Folder::new(file).succeeds("--entry größe"), "1.5\n");
    }
}

#[test]
fn each_gives_the_error_of_the_clean_file() {
    let broken = CLEAN.replace("return %x", "return %y");
    let expected = Folder::new(&broken).fails(1, "");
    assert!(expected.starts_with("f.mlir:4:10: error:"), "{expected}");
    for file in variants(&broken) {
        assert_eq!(Folder::new(file).fails(1, ""), expected);
    }
}

#[test]
fn a_file_with_no_content_is_an_empty_module() {
    for file in variants("\n") {
        let folder = Folder::new(file);
        assert_eq!(success(folder.shell("opsmith f.mlir")), "module {\n}\n\n");
        assert_contains(&folder.fails(1, ""), "there is no public function to run");
    }
}

#[test]
fn a_path_may_have_any_bytes() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    let script = r#"d=$(printf 'my größe \377') && mkdir "$d" && mv f.mlir x.npy "$d" &&
        opsmith "$d/f.mlir" --cse -o="$d/a b.mlir" --dump-passes "$d/all passes" &&
        opsmith run "$d/a b.mlir" --input "$d/x.npy" --output "$d/y z.npy" &&
        opsmith run "$d/all passes/001-cse.mlir" --input="$d/y z.npy""#;
    assert_eq!(
        success(folder.shell(script)),
        "[9, 16]\n[12, 16]\n[36, 64]\n"
    );
}
