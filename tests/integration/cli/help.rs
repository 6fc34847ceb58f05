//! Help, `describe`, completions and graphs.

use super::demo::tool;
use super::folder::*;

#[track_caller]
fn assert_prints(arguments: &[&str], parts: &[&str]) {
    let printed = success(tool(&Folder::new(""), arguments));
    parts
        .iter()
        .for_each(|part| assert_contains(&printed, part));
}

#[test]
fn help_lists_the_passes_with_their_docs() {
    assert_prints(
        &["--help"],
        &[
            "--simplify",
            "Scalar and elementwise clean-ups",
            "What the mark says.",
            "--lower-to-linalg",
        ],
    );
    assert_prints(
        &["--list-passes"],
        &[
            "simplify",
            "Canonicalize operations",
            "buffer-deallocation-pipeline",
        ],
    );
}

#[test]
fn describe_shows_ops() {
    assert_prints(
        &["describe"],
        &["demo.relu", "Clamps negative", "add-function"],
    );
    let conv = [
        "      out[[x]] = sum(|k| signal[[x * stride + k * dilation]] * taps[[k]]);\n  }",
        "signal: affine_map<(d0, d1) -> (d0 + d1)>",
        "[parallel, reduction]",
        "stride: usize = 1",
    ];
    assert_prints(&["describe", "demo.conv_1d"], &conv);
    assert_prints(
        &["describe", "demo.pool"],
        &["Maps, with window = 2", "d0 * 2 + d1"],
    );
    assert_prints(
        &["describe", "demo.relu"],
        &["one leading dimension", "(d0) -> (d0)"],
    );
    assert_prints(
        &["describe", "demo.log"],
        &["value", "label: String", "effects"],
    );
    assert_contains(
        &failure(2, tool(&Folder::new(""), &["describe", "demo.rleu"])),
        "did you mean `demo.relu`?",
    );
}

#[test]
fn describe_shows_stock_ops() {
    let load = [
        "Operands:\n  memref: memref of any type values",
        "indices: variadic of index",
        "map: AffineMap attribute",
        "AffineReadOpInterface",
    ];
    assert_prints(&["describe", "affine.load"], &load);
    assert_prints(
        &["describe", "arith.addf"],
        &["fastmath", "Commutative", "Syntax:", "Description:"],
    );
    assert_prints(&["describe", "arith.constant"], &["value"]);
    assert_prints(&["describe", "linalg.matmul"], &["indexing_maps"]);
    assert_prints(&["describe", "cf.br"], &["Successors:\n  dest"]);
    assert_prints(&["describe", "scf"], &["scf.for", "scf.yield"]);
    assert_contains(
        &failure(2, tool(&Folder::new(""), &["describe", "tensor.extrcat"])),
        "did you mean `tensor.extract`?",
    );
}

#[test]
fn describe_shows_passes() {
    assert_prints(&["describe", "simplify"], &["math::exp(math::log(x))"]);
    assert_prints(
        &["describe", "mark"],
        &["text: &str = \"seen\"  What the mark says."],
    );
    assert_prints(&["describe", "canonicalize"], &["max-iterations=10"]);
}

#[test]
fn completions_have_own_and_stock_passes() {
    for shell in ["bash", "zsh", "fish"] {
        assert_prints(
            &["completions", shell],
            &["demo-opt", "simplify", "canonicalize", "describe"],
        );
    }
}

#[test]
fn a_graph_has_each_use_and_names_stay_text() {
    let folder = Folder::new(
        r#"func.func @"a\22]; \\N&lt;"(%x: f32, %c: i1) -> f32 {
          %y = scf.if %c -> f32 { scf.yield %x : f32 } else { %z = arith.negf %x : f32 scf.yield %z : f32 }
          return %y : f32
        }"#,
    );
    let graph = success(tool(&folder, &["graph", "f.mlir"]));
    assert_contains(&graph, r#"label="@a\"]; \\N&amp;lt;";"#);
    assert_contains(&graph, "subgraph cluster");
    assert_eq!(graph.matches(" -> n").count(), 5, "{graph}");
    assert_contains(
        &failure(2, tool(&folder, &["graph", "f.mlir", "--entry", "lost"])),
        "no function `lost`",
    );
}
