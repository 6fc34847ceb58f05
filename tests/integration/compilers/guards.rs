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

#[test]
fn a_loop_does_not_write_an_outer_tensor_in_place() {
    let text = "func.func @f(%n: index, %one: i32) -> i32 {
          %first = arith.constant 0 : index
          %x = tensor.from_elements %one : tensor<1xi32>
          %r = flow.repeat %n(%one) : (i32) -> i32 { ^round(%y: i32):
            %old = tensor.extract %x[%first] : tensor<1xi32>
            %new = tensor.insert %y into %x[%first] : tensor<1xi32>
            %z = tensor.extract %new[%n] : tensor<1xi32>
            %sum = arith.addi %old, %z : i32
            flow.end %sum : i32 }
          return %r : i32
        }";
    check(
        &after("one-shot-bufferize", text),
        &["flow.repeat", "memref.copy", "memref.store"],
    );
}

#[test]
fn a_store_inside_a_declared_op_is_not_overlooked() {
    let text = "func.func @f(%m: memref<i32>, %c: i1, %a: i32, %b: i32) -> i32 {
          affine.store %a, %m[] : memref<i32>
          %x = flow.when %c : i32 { affine.store %b, %m[] : memref<i32>
            flow.end %a : i32 } else { flow.end %a : i32 }
          %r = affine.load %m[] : memref<i32>
          return %r : i32
        }";
    check(
        &after("func.func(affine-scalrep)", text),
        &["flow.when", "affine.load"],
    );
}

#[test]
fn the_inliner_leaves_what_it_must_not_or_cannot_take() {
    let callees = [
        "attributes {no_inline} { flow.end %x : i32 }",
        "{ ub.unreachable }",
        "{ flow.branch %c, ^a, ^b\n^a: flow.end %x : i32\n^b: %y = flow.invert %x : i32\nflow.end %y : i32 }",
    ];
    for callee in callees {
        let text = format!(
            "flow.func private @g(%c: i1, %x: i32) -> i32 {callee}
             flow.func @f(%n: index, %c: i1, %x: i32) -> i32 {{
               %r = flow.repeat %n(%x) : (i32) -> i32 {{ ^round(%y: i32):
                 %z = flow.call @g(%c, %y) : (i1, i32) -> i32
                 flow.end %z : i32 }}
               flow.end %r : i32 }}"
        );
        check(&after("inline", &text), &["flow.func @f(", "flow.call @g"]);
    }
}
