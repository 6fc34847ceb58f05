//! Which function `run` calls, and what it gives.

use super::folder::*;
use crate::support::pipe;

const ACCUMULATE: &str = "
func.func @main(%x: memref<2xf32>, %total: memref<2xf32>) {
  linalg.add ins(%x, %total : memref<2xf32>, memref<2xf32>) outs(%total : memref<2xf32>)
  return
}";

fn constant(symbol: &str, value: i32) -> String {
    format!(
        "func.func {symbol}() -> i32 {{\n  %c = arith.constant {value} : i32\n  return %c : i32\n}}\n"
    )
}

#[test]
fn results_are_printed_on_every_path() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    for options in ["", "--plain-loops", "--threads 1", "--threads=2"] {
        assert_eq!(
            folder.succeeds(&format!("--input x.npy {options}")),
            "[6, 8]\n[9, 16]\n"
        );
    }
}

#[test]
fn each_result_goes_to_an_output_or_is_printed() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    assert_eq!(
        folder.succeeds("--input x.npy --output a.npy --output b.npy"),
        ""
    );
    assert_same_array(&folder.read("a.npy"), &floats("(2,)", &[6., 8.]));
    assert_same_array(&folder.read("b.npy"), &floats("(2,)", &[9., 16.]));
    assert_eq!(folder.succeeds("--input x.npy --output c.npy"), "[9, 16]\n");
    assert_eq!(folder.read("c.npy"), folder.read("a.npy"));
}

#[test]
fn a_printed_result_leaves_out_nothing() {
    let folder = Folder::new(identity("tensor<?xf32>"));
    folder.write("x.npy", floats("(2000,)", &[7.; 2000]));
    assert_eq!(folder.succeeds("--input x.npy").matches('7').count(), 2000);
}

#[test]
fn the_file_may_be_standard_input() {
    assert_eq!(
        success(pipe(OPSMITH, &["run", "-"], &constant("@main", 5))),
        "5\n"
    );
    let errors = failure(1, pipe(OPSMITH, &["run", "-"], "\n  ]"));
    assert!(errors.starts_with("<stdin>:"), "{errors}");
}

#[test]
fn the_entry_is_main_or_the_only_public_function() {
    let with_main = Folder::new(constant("@other", 1) + &constant("@main", 2));
    assert_eq!(with_main.succeeds(""), "2\n");
    assert_eq!(with_main.succeeds("--entry other"), "1\n");
    assert_eq!(with_main.succeeds("--entry @other"), "1\n");
    let one_public = Folder::new(constant("private @helper", 1) + &constant("@only", 3));
    assert_eq!(one_public.succeeds(""), "3\n");
}

#[test]
fn an_unclear_entry_lists_the_functions() {
    let folder = Folder::new(constant("@a", 1) + &constant("@b", 2));
    assert_contains(&folder.fails(2, ""), "`main`; give --entry one of `a`, `b`");
    assert_contains(
        &folder.fails(2, "--entry c"),
        "`c`; give --entry one of `a`, `b`",
    );
    assert_contains(&Folder::new("").fails(1, ""), "no public function to run");
}

#[test]
fn a_function_with_no_results_gives_its_written_memrefs() {
    let folder = Folder::new(ACCUMULATE);
    assert_eq!(folder.succeeds("--input x.npy --input x.npy"), "[6, 8]\n");
    assert_same_array(&folder.read("x.npy"), &floats("(2,)", &[3., 4.]));
}

#[test]
fn the_file_is_trusted_to_call_external_functions() {
    let folder = Folder::new(
        "func.func private @abs(i32) -> i32
        func.func @main() -> i32 {
          %negative = arith.constant -8 : i32
          %size = call @abs(%negative) : (i32) -> i32
          return %size : i32
        }",
    );
    assert_eq!(folder.succeeds(""), "8\n");
}

#[test]
fn bench_gives_the_result_of_one_call_and_then_its_times() {
    let printed = Folder::new(ACCUMULATE).succeeds("--input x.npy --input x.npy --bench");
    let (result, times) = printed.split_once('\n').unwrap();
    assert_eq!(result, "[6, 8]");
    assert_eq!(times.lines().count(), 1);
    let times: serde_json::Value = serde_json::from_str(times).unwrap();
    let [compile, least, median] =
        ["compile_ms", "min_ms", "median_ms"].map(|key| times[key].as_f64().unwrap());
    assert!(compile > 0. && least > 0. && least <= median, "{times}");
}

#[test]
fn profile_lists_each_kernel_with_its_place() {
    let output = Folder::new(DOUBLE_AND_SQUARE)
        .command("--input x.npy --profile")
        .output()
        .unwrap();
    let table = String::from_utf8(output.stderr.clone()).unwrap();
    assert_eq!(output.stdout, b"[6, 8]\n[9, 16]\n");
    let [heading, kernel, rest] = table.lines().collect::<Vec<_>>()[..] else {
        panic!("{table}")
    };
    assert_contains(heading, "GFLOP/s");
    assert_contains(kernel, "2, and 1 more at f.mlir:2:13");
    assert_contains(rest, "outside the kernels");
}

#[test]
fn only_the_chosen_function_must_compile() {
    let other = "func.func @other(%x: tensor<*xf32>) { return }";
    let folder = Folder::new(format!("{other}\n{DOUBLE_AND_SQUARE}"));
    assert_eq!(folder.succeeds("--input x.npy"), "[6, 8]\n[9, 16]\n");
    assert_contains(
        &folder.fails(1, "--entry other --input x.npy"),
        "tensor<*xf32>",
    );
}

#[test]
fn bench_starts_each_call_from_the_same_arguments() {
    let folder = Folder::new(
        r#"func.func @main(%flag: memref<i1>) {
          %fresh = memref.load %flag[] : memref<i1>
          cf.assert %fresh, "called on its own output"
          %false = arith.constant false
          memref.store %false, %flag[] : memref<i1>
          return
        }"#,
    );
    folder.write("x.npy", npy("|b1", "()", &[1]));
    assert!(
        folder
            .succeeds("--input x.npy --bench")
            .starts_with("false\n{")
    );
}

#[test]
fn text_may_have_a_byte_order_mark_crlf_or_utf16() {
    let text = format!("\u{feff}// Größe\n{DOUBLE_AND_SQUARE}").replace('\n', "\r\n");
    let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [little, big, text.into_bytes()] {
        assert_eq!(
            Folder::new(bytes).succeeds("--input x.npy"),
            "[6, 8]\n[9, 16]\n"
        );
    }
}

#[test]
fn help_and_version_go_to_standard_output() {
    assert_contains(
        &success(pipe(OPSMITH, &["run", "--help"], "")),
        "--plain-loops",
    );
    let version = format!("opsmith {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(success(pipe(OPSMITH, &["--version"], "")), version);
}
