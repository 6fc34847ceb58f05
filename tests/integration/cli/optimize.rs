//! The tool in place of `mlir-opt`, which is the oracle.

use super::demo::tool;
use super::folder::*;
use crate::support::pipe;
use std::path::Path;
use std::process::Output;

const MODEL: &str = r#"
func.func @main(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %product = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  %double = call @double(%product) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %double : tensor<4x4xf32>
}
func.func private @double(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = arith.addf %x, %x : tensor<4x4xf32>
  %unused = arith.addf %x, %x : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
func.func @weights() -> tensor<2xf32> {
  %w = arith.constant dense_resource<w> : tensor<2xf32>
  return %w : tensor<2xf32>
}
{-# dialect_resources: { builtin: { w: "0x400000000000803F00000040" } } #-}
"#;

const DECLARED: &str = r#"func.func @main(%s: tensor<3xf32>, %t: tensor<1xf32>) -> tensor<2xf32> {
  %o = "demo.conv_1d"(%s, %t) <{stride = 2 : i64}> : (tensor<3xf32>, tensor<1xf32>) -> tensor<2xf32>
  return %o : tensor<2xf32>
}"#;

#[track_caller]
fn as_mlir_opt(arguments: &[&str], input: &str) -> [Output; 2] {
    let [ours, theirs] = [Path::new(OPSMITH), &crate::support::stock_tool("mlir-opt")]
        .map(|program| pipe(program, arguments, input));
    let errors = String::from_utf8_lossy(&ours.stderr);
    assert_eq!(ours.status, theirs.status, "{arguments:?}: {errors}");
    assert_eq!(
        String::from_utf8_lossy(&ours.stdout),
        String::from_utf8_lossy(&theirs.stdout),
        "{arguments:?}"
    );
    assert_eq!(ours.stdout, theirs.stdout, "{arguments:?}");
    [ours, theirs]
}

#[test]
fn stock_passes_give_the_bytes_of_mlir_opt() {
    let bufferize = [
        "--convert-elementwise-to-linalg",
        "--one-shot-bufferize=bufferize-function-boundaries",
    ];
    for arguments in [
        &[][..],
        &["-", "-o", "-", "-cse", "--inline", "--cse"],
        &[
            "--canonicalize=top-down=false max-iterations=2",
            "--mlir-disable-threading",
        ],
        &[
            "--pass-pipeline=builtin.module(func.func(cse,linalg-generalize-named-ops),inline,any(canonicalize))",
        ],
        &["--pass-pipeline", "builtin.module()"],
        &["--pass-pipeline=builtin.module(builtin.module(cse))"],
        &[
            &bufferize[..],
            &[
                "--convert-linalg-to-affine-loops",
                "--affine-loop-tile=tile-sizes=2,2",
                "--affine-loop-normalize",
            ],
        ]
        .concat(),
        &[&bufferize[..], &["--buffer-deallocation-pipeline"]].concat(),
        &["--mlir-print-op-generic"],
        &["-mlir-print-debuginfo", "--inline"],
        &["--mlir-print-debuginfo", "--mlir-print-local-scope"],
        &["--emit-bytecode"],
    ] {
        let [ours, _] = as_mlir_opt(arguments, MODEL);
        assert!(ours.status.success(), "{arguments:?}");
    }
}

#[test]
fn unusual_inputs_go_as_in_mlir_opt() {
    as_mlir_opt(&[], "");
    as_mlir_opt(&[], "module @a {}\nmodule @b {}");
    as_mlir_opt(&[], r#""other.op"() : () -> ()"#);
    as_mlir_opt(
        &["--allow-unregistered-dialect"],
        r#""other.op"() : () -> ()"#,
    );
    as_mlir_opt(
        &["--split-input-file", "--cse"],
        &format!("{MODEL}// -----\n// -----\nbroken\n// -----\n{MODEL}"),
    );
    for file in ["expected_diagnostics", "unexpected_diagnostics"] {
        let path = format!("{}/tests/lit/{file}.mlir", env!("CARGO_MANIFEST_DIR"));
        as_mlir_opt(
            &[
                &path,
                "--split-input-file",
                "--verify-diagnostics",
                "--transform-interpreter",
            ],
            "",
        );
    }
}

#[test]
fn dumps_of_stock_passes_are_those_of_mlir_opt() {
    let arguments = [
        "--cse",
        "--affine-loop-normalize",
        "--mlir-print-ir-before-all",
        "--mlir-print-ir-after-all",
        "--mlir-disable-threading",
    ];
    let [ours, theirs] =
        as_mlir_opt(&arguments, MODEL).map(|output| String::from_utf8(output.stderr).unwrap());
    assert_contains(&ours, "IR Dump After");
    assert_eq!(ours, theirs);
}

#[test]
fn bytecode_keeps_weights_and_properties() {
    for source in [MODEL, DECLARED] {
        let folder = Folder::new(source);
        success(tool(
            &folder,
            &["f.mlir", "--emit-bytecode", "-o", "f.mlirbc"],
        ));
        assert!(folder.read("f.mlirbc").starts_with(b"ML\xefR"));
        assert_eq!(
            success(tool(&folder, &["f.mlirbc"])),
            success(tool(&folder, &["f.mlir"]))
        );
        folder.write("cut.mlirbc", &folder.read("f.mlirbc")[..40]);
        assert_contains(&failure(1, tool(&folder, &["cut.mlirbc"])), "error");
    }
}

#[test]
fn run_knows_the_dialects_of_its_tool() {
    let folder = Folder::new(DECLARED);
    folder.write("s.npy", floats("(3,)", &[1., 2., 3.]));
    folder.write("t.npy", floats("(1,)", &[10.]));
    assert_eq!(
        success(tool(
            &folder,
            &["run", "f.mlir", "--input", "s.npy", "--input", "t.npy"]
        )),
        "[10, 30]\n"
    );
}

#[test]
fn a_misspelling_is_a_wrong_call_with_a_suggestion() {
    let folder = Folder::new(MODEL);
    for (argument, message) in [
        ("--canonicalise", "did you mean `canonicalize`?"),
        ("-simplfy", "did you mean `simplify`?"),
        ("--split-input-fle", "did you mean `split-input-file`?"),
        ("--canonicalize=top-dwn=true", "did you mean `top-down`?"),
        ("--canonicalize=max-iterations=many", "many"),
        ("--buffer-deallocation-pipeline=lost=1", "lost"),
        ("--mark=txet=a", "did you mean `text`?"),
        ("--mark=sizes=a", "needs a `Vec<usize>`"),
        ("-p=func.fnuc(cse)", "did you mean `func.func`?"),
        ("-p=func.fnuc(mark)", "did you mean `func.func`?"),
        ("-p=func.func(simplfy)", "did you mean `simplify`?"),
        (
            "-p=func.func(add-function)",
            "cannot stand in `func.func(..)`",
        ),
        ("-p=func.func(one-shot-bufferize)", "builtin.module"),
        ("-p=func.func(cse", "expected `,` or `)` at the end"),
        ("-p=cse,,cse", "expected a pass"),
        ("--pass-pipeline", "needs a pipeline"),
        ("--explain-rules=3", "needs a rule set"),
        ("--check-seed=3", "--check-values"),
    ] {
        assert_contains(&failure(2, tool(&folder, &["f.mlir", argument])), message);
    }
}

#[test]
fn a_failed_pass_is_named_and_leaves_the_output() {
    let folder = Folder::new(MODEL);
    folder.write("out.mlir", "old");
    for split in ["--cse", "--split-input-file"] {
        let errors = failure(
            1,
            tool(
                &folder,
                &[
                    "f.mlir",
                    split,
                    "--transform-interpreter",
                    "--inline",
                    "-o",
                    "out.mlir",
                ],
            ),
        );
        assert_eq!(
            errors
                .matches("the pass `transform-interpreter` failed: ")
                .count(),
            1,
            "{errors}"
        );
        assert_eq!(folder.read("out.mlir"), b"old");
    }
}

#[test]
fn each_pass_is_dumped_in_order() {
    let folder = Folder::new(MODEL);
    let printed = success(tool(
        &folder,
        &[
            "f.mlir",
            "--cse",
            "--inline",
            "--mark",
            "--dump-passes",
            ".",
        ],
    ));
    assert_eq!(
        folder.names()[..4],
        [
            "000-input.mlir",
            "001-cse.mlir",
            "002-inline.mlir",
            "003-mark.mlir"
        ]
    );
    assert_contains(
        str::from_utf8(&folder.read("001-cse.mlir")).unwrap(),
        "call @double",
    );
    assert_eq!(
        str::from_utf8(&folder.read("003-mark.mlir"))
            .unwrap()
            .trim(),
        printed.trim()
    );
    assert_contains(
        &failure(1, tool(&folder, &["f.mlir", "--dump-passes=f.mlir"])),
        "cannot write",
    );
}

#[test]
fn declared_ops_go_through_stock_passes_on_threads() {
    let function = |number| DECLARED.replace("@main", &format!("@f{number}")) + "\n";
    let folder = Folder::new((0..300).map(function).collect::<String>());
    let passes = ["f.mlir", "-p=func.func(cse,canonicalize)", "--inline"];
    let threaded = success(tool(&folder, &passes));
    assert_eq!(threaded.matches("demo.conv_1d").count(), 300);
    assert_eq!(
        threaded,
        success(tool(
            &folder,
            &[&passes[..], &["--mlir-disable-threading"]].concat()
        ))
    );
}
