//! IR that would make a stock pass crash or go wrong does not verify, and the rest stays valid.

use super::{after, check, context};
use opsmith::prelude::*;

#[dialect]
mod loose {
    #[op(constant, format = "$value attr-dict `->` type($result)")]
    fn constant(value: Attribute) -> Value;

    #[op(function)]
    fn func(body: Region);

    #[op(call = callee, format = "$callee `(` $x `)` attr-dict `:` functional-type(operands, results)")]
    fn call(x: Vec<Value>, callee: Symbol) -> Vec<Value>;

    #[op(return_like, format = "attr-dict ($x^ `:` type($x))?")]
    fn end(x: Vec<Value>);

    #[op(cast, pure, format = "$x attr-dict `:` type($x) `to` type($result)")]
    fn cast(x: Value) -> Value;

    #[op(format = "$test `,` $yes `,` $no attr-dict")]
    fn fork(test: Value<bool>, yes: Successor, no: Successor);
}

fn parsed(text: &str, passes: &str) -> Result<String> {
    let context = context();
    context.register(loose::dialect())?;
    let mut module = Module::parse(&context, text)?;
    module.run_passes(passes)?;
    Ok(module.to_string())
}

#[test]
fn what_stock_passes_would_misread_is_refused() {
    let cases = [
        (
            "%c = loose.constant dense<[1.0, 2.0]> : vector<2xf64> -> vector<9999xf64>",
            "but its value is",
        ),
        ("%c = loose.constant 1 : i32 -> i128", "but its value is"),
        ("%c = loose.constant \"one\" -> f32", "but its value is"),
        (
            "%c = loose.constant [1.0] -> complex<f64>",
            "but its value is",
        ),
        (
            "loose.func private @f(i128)\n%c = arith.constant 1 : i32\nloose.call @f(%c) : (i32) -> ()",
            "where the function has the argument(s) (`i128`)",
        ),
        (
            "loose.func @f(%x: i32) -> i64 { loose.end %x : i32 }",
            "where the function has the result(s)",
        ),
        (
            "loose.func @f(%x: tensor<2xi8>) -> tensor<3xi8> { loose.end %x : tensor<2xi8> }",
            "where the function has",
        ),
        (
            "llvm.func @f() -> i32 { loose.end }",
            "a builtin `function_type`",
        ),
        (
            "loose.func @f() -> i32 { llvm.return }",
            "each return to give its results",
        ),
    ];
    for (text, expected) in cases {
        let error = parsed(text, "inline, sccp").unwrap_err();
        assert!(error.message().contains(expected), "{text}: {error}");
    }
}

#[test]
fn an_inlined_return_is_cast_to_the_type_of_its_call() {
    let text =
        "loose.func private @same(%x: tensor<2xi8>) -> tensor<*xi8> { loose.end %x : tensor<2xi8> }
        func.func @f(%x: tensor<2xi8>) -> tensor<*xi8> {
          %y = loose.call @same(%x) : (tensor<2xi8>) -> tensor<*xi8>
          return %y : tensor<*xi8>
        }";
    check(
        &parsed(text, "inline").unwrap(),
        &[
            "@f",
            "-NEXT: loose.cast %arg0 : tensor<2xi8> to tensor<*xi8>",
        ],
    );
}

#[test]
fn blocks_are_not_merged_behind_a_branch_that_takes_no_operands() {
    let text = "func.func @f(%c: i1, %x: i32, %y: i32) -> i32 {
          loose.fork %c, ^a, ^b
        ^a: return %x : i32
        ^b: return %y : i32
        }";
    let text = parsed(text, "canonicalize{region-simplify=aggressive}").unwrap();
    check(&text, &["loose.fork %arg0, ^bb1, ^bb2"]);
}

#[test]
fn a_declared_function_is_a_scope_for_the_stack_and_for_affine_symbols() {
    let text = "flow.func @f(%x: i32, %n: index) {
          %m = memref.alloca(%n) : memref<?xi32>
          affine.store %x, %m[symbol(%n) - 1] : memref<?xi32>
          flow.end
        }";
    check(&after("cse", text), &["memref.alloca"]);
}
