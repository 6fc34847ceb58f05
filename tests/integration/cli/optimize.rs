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
        &[
            "--emit-bytecode=1",
            "-mlir-print-op-generic=TRUE",
            "-emit-bytecode=false",
        ],
        &["--mlir-print-debuginfo", "--mlir-print-debuginfo=0"],
        &["--verify-each", "--cse"],
        &["--verify-each=false", "--cse", "--inline"],
        &["--mlir-elide-resource-strings-if-larger=8"],
        &["--mlir-elide-resource-strings-if-larger", "100"],
    ] {
        let [ours, _] = as_mlir_opt(arguments, MODEL);
        assert!(ours.status.success(), "{arguments:?}");
    }
}

/// `mlir-opt` cannot read its own bytecode back if that has an aligned resource.
#[test]
fn a_round_trip_keeps_the_module_and_its_resources() {
    let (functions, _) = MODEL.split_once("func.func @weights").unwrap();
    let [ours, _] = as_mlir_opt(&["--verify-roundtrip", "--cse"], functions);
    assert!(ours.status.success());
    let run = |arguments: &[&str]| success(pipe(OPSMITH, arguments, MODEL));
    assert_eq!(run(&["--verify-roundtrip"]), run(&[]));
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
    let parts = "module @a {}\n// =====\nmodule @b {}\n// -----\nmodule @c {}\n";
    as_mlir_opt(&["--split-input-file=// ====="], parts);
    as_mlir_opt(
        &["--split-input-file=", "--output-split-marker=// next"],
        parts,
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
    let pipeline = "--pass-pipeline=builtin.module(func.func(cse,affine-loop-normalize),inline)";
    for flags in [
        "--mlir-print-ir-before-all --mlir-print-ir-after-all",
        "--mlir-print-ir-before=inline --mlir-print-ir-after=cse",
        "--mlir-print-ir-after=cse,inline --mlir-print-ir-after=affine-loop-normalize",
        "--mlir-print-ir-after-all --mlir-print-ir-after-change",
        "--mlir-print-ir-after=cse --mlir-print-ir-module-scope --mlir-elide-resource-strings-if-larger=1",
        "--mlir-print-ir-before=cse --mlir-print-ir-after-all --mlir-print-ir-after-failure",
    ] {
        let mut arguments = vec![pipeline, "--mlir-disable-threading"];
        arguments.extend(flags.split(' '));
        let [ours, theirs] =
            as_mlir_opt(&arguments, MODEL).map(|output| String::from_utf8(output.stderr).unwrap());
        assert_contains(&ours, "IR Dump");
        assert_eq!(ours, theirs, "{flags}");
    }
}

#[test]
fn dumps_go_around_the_chosen_passes_of_either_kind() {
    let folder = Folder::new(MODEL);
    let headings = |flags: &str| {
        let mut arguments = vec!["f.mlir", "-p", "func.func(mark,mark),symbol-dce"];
        arguments.extend(flags.split(' '));
        let errors = String::from_utf8(tool(&folder, &arguments).stderr).unwrap();
        let heading = |line: &str| {
            let rest = line.strip_prefix("// -----// IR Dump ")?;
            Some(rest.trim_end_matches(" //----- //").to_owned())
        };
        Vec::from_iter(errors.lines().filter_map(heading))
    };
    assert_eq!(
        headings("--mlir-print-ir-before=mark --mlir-print-ir-after=symbol-dce"),
        [
            "Before mark (mark)",
            "Before mark (mark)",
            "After SymbolDCE (symbol-dce)"
        ]
    );
    assert_eq!(
        headings("--mlir-print-ir-after=mark --mlir-print-ir-after-change"),
        ["After mark (mark)"]
    );
    assert_eq!(
        headings("--mlir-print-ir-after-failure --raise-from-linalg"),
        ["After raise-from-linalg Failed (raise-from-linalg)"]
    );
    assert_eq!(
        headings("--mlir-print-ir-after-failure --transform-interpreter"),
        ["After InterpreterPass Failed (transform-interpreter)"]
    );
    // MLIR ends the process if it is asked for this with threads.
    assert_eq!(
        headings("--mlir-print-ir-module-scope --mlir-print-ir-after=symbol-dce"),
        ["After SymbolDCE (symbol-dce) ('builtin.module' operation)"]
    );
    assert_contains(
        &failure(2, tool(&folder, &["f.mlir", "--mlir-print-ir-after=marc"])),
        "there is no pass `marc`; did you mean `mark`?",
    );
}

#[test]
fn an_elided_module_is_that_of_mlir_opt_and_does_not_run() {
    let constant = |value| {
        format!(
            "func.func @main() -> tensor<2xf32> {{
               %w = arith.constant {value} : tensor<2xf32>
               return %w : tensor<2xf32>
             }}
             {{-# dialect_resources: {{ builtin: {{ w: \"0x040000000000803F00000040\" }} }} #-}}"
        )
    };
    for (value, flag, fault) in [
        (
            "dense<[1.0, 2.0]>",
            "--mlir-elide-elementsattrs-if-larger=1",
            "was elided",
        ),
        (
            "dense_resource<w>",
            "--mlir-elide-resource-strings-if-larger=1",
            "is missing",
        ),
    ] {
        assert_eq!(Folder::new(constant(value)).succeeds(""), "[1, 2]\n");
        let [elided, _] = as_mlir_opt(&[flag], &constant(value));
        assert_contains(&Folder::new(elided.stdout).fails(1, ""), fault);
    }
}

#[test]
fn the_dialects_are_those_of_mlir_opt_and_the_tool() {
    let names = |output: Output| {
        let line = success(output);
        let list = line
            .trim_end()
            .strip_prefix("Available Dialects: ")
            .unwrap();
        Vec::from_iter(list.split(',').map(str::to_owned))
    };
    let stock = crate::support::stock_tool("mlir-opt");
    let mut expected = names(pipe(&stock, &["--show-dialects"], ""));
    expected.retain(|name| !name.starts_with("test"));
    expected.push("demo".into());
    expected.sort();
    assert_eq!(
        names(tool(&Folder::empty(), &["--show-dialects"])),
        expected
    );
}

#[test]
fn a_switch_of_any_command_takes_a_value() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    let results = "[6, 8]\n[9, 16]\n";
    assert_eq!(
        folder.succeeds("--input x.npy --bench --bench=false"),
        results
    );
    assert_contains(&folder.succeeds("--input x.npy --bench=1"), "median_ms");
    assert_contains(
        &folder.fails(2, "--bench=yes"),
        "--bench=yes: expected `true`",
    );
}

#[test]
fn declared_ops_survive_a_round_trip() {
    let folder = Folder::new(DECLARED);
    assert_eq!(
        success(tool(&folder, &["f.mlir", "--verify-roundtrip"])),
        success(tool(&folder, &["f.mlir"]))
    );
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
