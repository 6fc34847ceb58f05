//! `--check-values`, and `ValueCheck`.

use super::demo::tool;
use super::folder::*;
use crate::demo_opt::simplify;
use opsmith::dialects::arith;
use opsmith::prelude::*;

/// Each sound rule of `simplify` fires, on both sides of the place for another.
fn chain(middle: &str) -> String {
    format!(
        "func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>, %n: i32) -> (tensor<?xf32>, i32) {{
          %0 = arith.mulf %a, %b : tensor<?xf32>
          %1 = arith.addf %0, %a : tensor<?xf32>
          %2 = math.{middle} %1 : tensor<?xf32>
          %3 = math.exp %2 : tensor<?xf32>
          %4 = arith.negf %b : tensor<?xf32>
          %5 = arith.subf %3, %4 : tensor<?xf32>
          %zero = arith.subi %n, %n : i32
          return %5, %zero : tensor<?xf32>, i32
        }}"
    )
}

fn check(pipeline: Pipeline, source: &str) -> Result<String> {
    let context = Context::new();
    ValueCheck::new()
        .run(&pipeline, &Module::parse(&context, source)?)
        .map(|module| module.to_string())
}

#[rewrite]
fn careless(op: Op) -> Value {
    match op {
        arith::divsi(arith::muli(x, y), y) => x,
        arith::maximumf(x, _) => x,
        arith::subi(x, y) => arith::divsi(x, y),
    }
}

#[test]
fn the_unsound_rule_is_named_with_inputs_that_show_it() {
    let folder = Folder::new(chain("log"));
    let arguments = [
        "f.mlir",
        "--cse",
        "--simplify",
        "--canonicalize",
        "--check-values",
        "--dump-passes=.",
    ];
    let errors = failure(1, tool(&folder, &arguments));
    assert_contains(
        &errors,
        "f.mlir:1:1: error: the pass `simplify` changes what `main` computes: result 0 at [",
    );
    assert_contains(&errors, "was NaN, and is now");
    assert_contains(
        &errors,
        "note: the rule `math::exp(math::log(x))` of `simplify`",
    );
    assert_contains(&errors, "note: argument 1 is [");
    assert_eq!(errors, failure(1, tool(&folder, &arguments)));
    let inputs = "--input argument-0.npy --input argument-1.npy --input argument-2.npy";
    assert_contains(&folder.succeeds(inputs), "NaN");
}

#[test]
fn sound_rules_pass() {
    let text = check(
        Pipeline::new()
            .pass(simplify)
            .stock("cse,convert-elementwise-to-linalg"),
        &chain("sin"),
    )
    .unwrap();
    assert!(
        text.contains("math.fma") && !text.contains("subf") && !text.contains("subi"),
        "{text}"
    );
}

#[test]
fn the_tolerance_can_be_set() {
    let folder = Folder::new(chain("sin"));
    let errors = failure(
        1,
        tool(
            &folder,
            &[
                "f.mlir",
                "--simplify",
                "--check-values",
                "--check-tolerance=0",
            ],
        ),
    );
    assert_contains(&errors, "the rule `arith::addf(");
}

#[test]
fn overflow_written_buffers_and_new_failures_are_changes() {
    for (source, message) in [
        (
            "func.func @f(%x: i32, %y: i32) -> i32 { %p = arith.muli %x, %y : i32 %q = arith.divsi %p, %y : i32 return %q : i32 }",
            "result 0 was",
        ),
        (
            "func.func @f(%m: memref<f32>, %y: f32) { %x = memref.load %m[] : memref<f32> %z = arith.maximumf %x, %y : f32 memref.store %z, %m[] : memref<f32> return }",
            "argument 0 was",
        ),
        (
            "func.func @f(%x: i8) -> i8 { %zero = arith.constant 0 : i8 %y = arith.subi %x, %zero : i8 return %y : i8 }",
            "the call now fails",
        ),
    ] {
        assert_contains(
            check(Pipeline::new().pass(careless), source)
                .unwrap_err()
                .message(),
            message,
        );
    }
}

#[test]
fn dynamic_sizes_are_found_and_buffers_stand_for_tensors() {
    let source = "func.func @f(%a: tensor<?x?xf32>, %b: tensor<37x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
      %y = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<37x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
      return %y : tensor<?x?xf32>
    }";
    let passes = "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops";
    assert_contains(
        &check(Pipeline::new().stock(passes), source).unwrap(),
        "scf.for",
    );
}

#[test]
fn what_cannot_be_run_is_an_error() {
    for (source, passes, message) in [
        (
            "",
            "cse",
            "cannot check values: there is no public function",
        ),
        (
            "func.func private @g() func.func @f() { call @g() : () -> () return }",
            "cse",
            "cannot check values: ",
        ),
        (
            "func.func @f(%x: i8) -> i8 { %zero = arith.constant 0 : i8 %y = arith.divsi %x, %zero : i8 return %y : i8 }",
            "cse",
            "`f` fails on every input",
        ),
        (
            &identity("f32"),
            "convert-to-llvm",
            "after the pass `convert-to-llvm`",
        ),
        (
            &identity("f32"),
            "symbol-privatize",
            "the pass `symbol-privatize`",
        ),
    ] {
        assert_contains(
            check(Pipeline::new().stock(passes), source)
                .unwrap_err()
                .message(),
            message,
        );
    }
}

#[test]
fn each_module_of_a_file_is_checked() {
    let module = |op: &str| {
        format!(
            "module {{ func.func @f(%x: f32, %y: f32) -> f32 {{
              %0 = arith.{op} %x, %y : f32
              return %0 : f32
            }} }}\n"
        )
    };
    let run = |source: String| check(Pipeline::new().pass(careless), &source);
    let sound = run(module("addf") + &module("mulf")).unwrap();
    assert_eq!(sound.matches("func.func @f").count(), 2);
    let error = run(module("addf") + &module("maximumf")).unwrap_err();
    assert_contains(error.message(), "changes what `f` computes");
    assert_eq!(error.place().unwrap().line, 5);
}
