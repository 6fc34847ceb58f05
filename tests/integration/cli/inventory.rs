//! `opsmith inventory`.

use super::folder::{Folder, OPSMITH, assert_contains, failure, success};
use crate::support::{corpus, ttir_context};
use opsmith::Module;
use serde_json::json;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const REPORT: &str = "ttir-op-report.txt";

/// Two transposes that cancel, and a product.
const MODEL: &str = r#"!t = tensor<2x2xf32>
func.func @main(%x: !t) -> !t {
  %0 = "ttir.transpose"(%x) <{dim0 = 0 : si32, dim1 = 1 : si32}> : (!t) -> !t
  %1 = "ttir.transpose"(%0) <{dim0 = 0 : si32, dim1 = 1 : si32}> : (!t) -> !t
  %2 = "ttir.matmul"(%1, %x) : (!t, !t) -> !t
  return %2 : !t
}
"#;

fn inventory(folder: &Folder, arguments: &[&str]) -> Output {
    let mut command = Command::new(OPSMITH);
    command.current_dir(folder.path(".")).arg("inventory");
    command.args(arguments).output().unwrap()
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn a_file_gets_a_folder_beside_it_or_under_the_out_dir() {
    let folder = Folder::new(MODEL);
    assert_eq!(
        success(inventory(&folder, &["f.mlir"])),
        "f/ttir-op-report.txt: 3 instances, 2 mnemonics, 2 configurations\n"
    );
    success(inventory(&folder, &["f.mlir", "--out-dir", "new/place"]));
    for place in ["f", "new/place/f"] {
        assert_eq!(
            folder.names_in(place),
            ["ops.mlir", "preprocessed.mlir", REPORT]
        );
    }
    assert!(text(&folder, "f/ttir-op-report.txt").starts_with("Source: f.mlir\n"));
    folder.write("x.npy", super::folder::floats("(2, 2)", &[1., 2., 3., 4.]));
    folder.write("f.mlir", folder.read("f/ops.mlir"));
    let turned = folder.succeeds("--entry transpose_0 --input x.npy");
    assert_eq!(turned.replace([' ', '\n'], ""), "[[1,3],[2,4]]");
}

#[test]
fn every_tool_normalises_and_dumps() {
    let folder = Folder::new(MODEL);
    let arguments = ["inventory", "f.mlir", "--normalize", "--dump-passes"];
    assert_contains(
        &success(super::demo::tool(&folder, &arguments)),
        "1 instance, 1 mnemonic, 1 configuration\n",
    );
    let dumps = "canonicalize decomposition element-type-normalization erase-inverse-ops explicate-tms \
        fold-constant-reshape-broadcast implicit-broadcast-fold move-reshape-to-constant predicate-type-alignment";
    let dumps: Vec<_> = dumps
        .split(' ')
        .map(|name| format!("f.{name}.mlir"))
        .collect();
    assert_eq!(folder.names_in("f")[..9], dumps);
    let last = text(&folder, "f/f.implicit-broadcast-fold.mlir");
    assert_eq!(last, text(&folder, "f/preprocessed.mlir"));
    assert!(!last.contains("transpose\""));
    assert_contains(
        &failure(2, inventory(&folder, &["f.mlir", "--dump-passes"])),
        "--normalize",
    );
}

#[test]
fn a_failing_pass_leaves_the_earlier_dumps_and_nothing_else() {
    let folder = Folder::new(MODEL.replace("f32", "f8E5M2"));
    let errors = failure(1, inventory(&folder, &["f.mlir", "--normalize"]));
    assert_contains(
        &errors,
        "f.mlir:2:1: error: 'func.func' op Unsupported type.",
    );
    assert_eq!(folder.names(), ["f.mlir", "x.npy"]);
    failure(
        1,
        inventory(&folder, &["f.mlir", "--normalize", "--dump-passes"]),
    );
    let dumps = ["f.canonicalize.mlir", "f.predicate-type-alignment.mlir"];
    assert_eq!(folder.names_in("f"), dumps);
}

#[test]
fn a_directory_goes_on_after_a_failure() {
    let folder = Folder::new(MODEL);
    folder.write("broken.mlir", "\nnonsense");
    folder.write("longer.mlir", MODEL.replace("matmul", "add"));
    folder.write(".hidden.mlir", "nonsense");
    let errors = failure(1, inventory(&folder, &["."]));
    assert!(errors.starts_with("./broken.mlir:2:1: error: "), "{errors}");
    assert!(
        errors.ends_with(".: error: 1 of 3 files failed\n"),
        "{errors}"
    );
    assert!(!folder.path("broken").exists());
    let expected = "Directory: ./
Files: 2
Total ttir op instances: 6
Distinct mnemonics (union): 3
Distinct op configurations (sum): 4

RULE

Per-file summary:
  f/preprocessed.mlir            3 instances    2 mnemonics     2 configs
  longer/preprocessed.mlir       3 instances    2 mnemonics     2 configs

RULE

Combined per-mnemonic counts (descending):
  transpose                                     4  (66.67%)
  matmul                                        1  (16.67%)
  add                                           1  (16.67%)
";
    assert_eq!(
        text(&folder, REPORT),
        expected.replace("RULE", &"─".repeat(72))
    );

    folder.write("other.mlir", super::folder::DOUBLE_AND_SQUARE);
    let output = inventory(&folder, &[".", "--json", "--out-dir", "out"]);
    let all: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(all["failed"], json!(["./broken.mlir"]));
    assert_eq!(all["instances"], 8);
    assert_eq!(all["files"][2]["source"], "./other.mlir");
    assert_contains(
        &text(&folder, "out/other/op-report.txt"),
        "Total op instances: 2\n",
    );
    assert_contains(&text(&folder, "out/op-report.txt"), "\n  ttir.transpose ");
}

#[test]
fn an_output_that_cannot_be_written_leaves_the_others_as_they_were() {
    let folder = Folder::new(MODEL);
    fs::create_dir_all(folder.path("f").join(REPORT)).unwrap();
    folder.write("f/ops.mlir", "old");
    assert_contains(
        &failure(1, inventory(&folder, &["f.mlir"])),
        "f/ttir-op-report.txt: error: cannot write",
    );
    assert_eq!(folder.names_in("f"), ["ops.mlir", REPORT]);
    assert_eq!(folder.read("f/ops.mlir"), b"old");
}

#[test]
fn a_path_that_does_not_suit_is_named() {
    let folder = Folder::new(MODEL);
    ["empty", "ops"]
        .iter()
        .for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    ["bare", "...mlir", "ops/ops.mlir"]
        .iter()
        .for_each(|name| folder.write(name, MODEL));
    for (arguments, fault) in [
        (&["lost.mlir"][..], "lost.mlir: error: cannot read"),
        (
            &["empty"],
            "empty: error: the directory has no `.mlir` file",
        ),
        (&["bare"], "bare: error: cannot make the folder"),
        (&["...mlir"], "its name cannot be that of a folder"),
        (
            &["ops/ops.mlir", "--out-dir", "."],
            "an output would replace this input",
        ),
    ] {
        assert_contains(&failure(1, inventory(&folder, arguments)), fault);
    }
    assert_eq!(folder.names_in("ops"), ["ops.mlir"]);
}

#[test]
fn json_has_shapes_operations_and_bytes() {
    let folder = Folder::new(MODEL);
    let output = success(inventory(&folder, &["f.mlir", "--json", "--normalize"]));
    let result = json!({"type": "tensor<2x2xf32>", "element": "f32", "shape": [2, 2]});
    let mut operand = result.clone();
    operand["constant"] = false.into();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&output).unwrap(),
        json!({
            "source": "f.mlir",
            "instances": 1,
            "ops": [{"op": "ttir.matmul", "instances": 1}],
            "configurations": [{
                "op": "ttir.matmul", "function": "matmul_0", "instances": 1,
                "attributes": {"transpose_a": "false", "transpose_b": "false"},
                "operands": [operand, operand], "results": [result],
                "operations": 16, "bytes": 48,
            }],
        })
    );
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let folder = Folder::new(MODEL);
    success(inventory(&folder, &["."]));
    let mut terminal = Command::new("script");
    terminal.args([
        "--quiet",
        "--return",
        "--command",
        "\"$OPSMITH\" inventory .",
        "/dev/null",
    ]);
    terminal
        .envs([("OPSMITH", OPSMITH), ("TERM", "xterm")])
        .current_dir(folder.path("."));
    assert_contains(&success(terminal.output().unwrap()), "0/1 ./f.mlir");
}

/// The outputs of Tenstorrent's script for the input in `folder`.
fn expected(folder: &Path, name: &str) -> String {
    let [best, other] = ["expected-noloc", "expected"].map(|kind| folder.join(kind).join(name));
    fs::read_to_string(if best.exists() { best } else { other }).unwrap()
}

/// The functions, less the ops on which the script is at fault or keeps the input's spelling.
fn comparable(ops: &str) -> Vec<&str> {
    let faulty = ["cache", "topk"];
    let respelt = [
        "matmul",
        "softmax",
        "conv2d",
        "full",
        "sort",
        "pool2d",
        "upsample2d",
    ];
    let has = |text: &str, names: &[&str]| names.iter().any(|name| text.contains(name));
    let functions = ops.split("\n\n").filter(|function| !has(function, &faulty));
    let lines = functions.flat_map(str::lines);
    lines
        .filter(|line| !(line.contains("\"ttir.") && has(line, &respelt)))
        .collect()
}

#[test]
fn the_corpus_gives_its_expected_files_and_normalises() {
    let Some(root) = corpus("ttir") else { return };
    let (folder, mut checked) = (Folder::new(""), 0);
    let cases = ["models", "snippets"].map(|kind| fs::read_dir(root.join(kind)).unwrap());
    for case in cases
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
    {
        let name = case.file_name().unwrap().to_str().unwrap();
        let input = format!("{}/{name}.mlir", case.display());
        success(inventory(&folder, &[&input, "--out-dir", "plain"]));
        let [report, ops] =
            [REPORT, "ops.mlir"].map(|file| text(&folder, &format!("plain/{name}/{file}")));
        if name == "ttir_to_layout" {
            // The script does not see ops in custom syntax.
            assert_contains(&report, "instances: 2\n");
        } else {
            assert_eq!(report, expected(&case, REPORT));
            assert_eq!(
                comparable(&ops),
                comparable(&expected(&case, "ops.mlir")),
                "{name}"
            );
        }
        success(inventory(
            &folder,
            &[&input, "--out-dir", "normal", "--normalize"],
        ));
        let normal = ["ops", "preprocessed"]
            .map(|file| text(&folder, &format!("normal/{name}/{file}.mlir")));
        for written in normal.iter().chain([&ops]) {
            Module::parse(&ttir_context(), written).unwrap();
        }
        checked += 1;
    }
    assert!(checked > 20);

    let (graphs, name) = (root.join("graphs/qwen_2_5_0_5b"), "qwen_2_5_0_5b");
    success(inventory(
        &folder,
        &[graphs.to_str().unwrap(), "--out-dir", name],
    ));
    assert_eq!(
        text(&folder, &format!("{name}/{REPORT}")),
        expected(&graphs, REPORT)
    );
    for graph in ["decode_block", "decode_layer", "prefill_layer"] {
        let report = format!("{graph}/{REPORT}");
        let found = text(&folder, &format!("{name}/{report}"));
        assert_eq!(
            found.replace(graph, "preprocessed"),
            expected(&graphs, &report)
        );
    }
}
