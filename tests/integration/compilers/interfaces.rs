//! Stock passes see through declared functions, calls, branches, loops and effects.

use super::{after, check, context, flow};
use opsmith::prelude::*;

const CALLS: &str = "
    flow.func private @unused()
    flow.func private @pick(%test: i1, %x: i32) -> i32 {
      flow.branch %test, ^yes(%x : i32), ^no
    ^yes(%y: i32):
      %square = flow.square %y : i32
      flow.end %square : i32
    ^no:
      flow.end %x : i32
    }
    flow.func private @twice(%x: i32) -> i32 {
      %sum = arith.addi %x, %x : i32
      flow.end %sum : i32
    }
    flow.func @open(%test: i1, %x: i32) -> i32 {
      %a = flow.call @twice(%x) : (i32) -> i32
      %b = flow.call @pick(%test, %a) : (i1, i32) -> i32
      flow.end %b : i32
    }";

#[test]
fn the_inliner_takes_functions_of_one_block_and_of_many() {
    let checks = [
        "-NOT: private",
        "@open",
        "arith.addi",
        "flow.branch",
        "flow.square",
        "-NOT: flow.call",
    ];
    check(
        &after("inline{default-pipeline=''}, symbol-dce", CALLS),
        &checks,
    );
}

#[test]
fn only_unused_private_functions_are_removed() {
    check(
        &after("symbol-dce", CALLS),
        &["-NOT: @unused", "@pick", "@twice", "@open"],
    );
}

#[test]
fn constants_flow_through_calls_and_the_branch_that_is_taken() {
    for (test, expected) in [(true, "constant 36"), (false, "constant 6")] {
        let text = CALLS.replace("flow.func @open(%test: i1, %x: i32) -> i32 {", &format!(
            "func.func @closed() -> i32 {{ %test = arith.constant {test}\n%x = arith.constant 3 : i32"
        ));
        let text = after("sccp", &text.replace("flow.end %b", "return %b"));
        let number = expected.trim_start_matches("constant ");
        check(
            &text,
            &[
                "@closed",
                &format!("[[N:%.*]] = {{{{.*}}}} {number} : i32"),
                "return [[N]]",
            ],
        );
    }
}

#[test]
fn canonicalize_erases_the_operands_of_unused_block_arguments() {
    let text = "func.func @f(%test: i1, %x: i32, %y: i64) -> i64 {
          flow.branch %test, ^a(%x, %y : i32, i64), ^b(%x : i32)
        ^b(%unused: i32):
          %other = flow.invert %y : i64
          flow.jump ^a(%x, %other : i32, i64)
        ^a(%dead: i32, %live: i64):
          return %live : i64
        }";
    let checks = [
        "flow.branch %arg0, ^bb2(%arg2 : i64), ^bb1{{$}}",
        "flow.jump ^bb2(%0 : i64)",
    ];
    check(&after("canonicalize", text), &checks);
}

const LOOP: &str = "func.func @f(%n: index, %x: i32) -> (i32, i32) {
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %r:2 = flow.repeat %n(%one, %two) : (i32, i32) -> (i32, i32) {
      ^round(%same: i32, %grows: i32):
        %safe = flow.square %x : i32
        %risky = flow.invert %x : i32
        %kept = flow.square %same : i32
        %sum = arith.addi %safe, %risky : i32
        %next = arith.addi %grows, %sum : i32
        flow.end %kept, %next : i32, i32
      }
      return %r#0, %r#1 : i32, i32
    }";

#[test]
fn only_pure_ops_leave_a_loop() {
    let checks = [
        "flow.square %arg1",
        "flow.repeat",
        "flow.invert %arg1",
        "flow.square",
    ];
    check(&after("loop-invariant-code-motion", LOOP), &checks);
}

#[test]
fn a_constant_that_a_loop_keeps_is_found() {
    check(
        &after("sccp", LOOP),
        &[
            "[[R:%.*]]:2 = flow.repeat",
            "-NOT: return [[R]]#0",
            "return {{%[a-z0-9_]*}}, [[R]]#1",
        ],
    );
}

#[test]
fn ops_sink_into_a_branch_but_not_into_a_loop() {
    let text = "func.func @f(%test: i1, %n: index, %x: i32) -> i32 {
          %rare = flow.square %x : i32
          %often = flow.invert %x : i32
          %chosen = flow.when %test : i32 { flow.end %rare : i32 } else { flow.end %x : i32 }
          %r = flow.repeat %n(%chosen) : (i32) -> i32 { ^round(%s: i32): flow.end %often : i32 }
          return %r : i32
        }";
    let checks = [
        "-NOT: flow.square",
        "flow.invert",
        "flow.when",
        "-NEXT: flow.square",
        "flow.repeat",
    ];
    check(&after("control-flow-sink", text), &checks);
}

#[test]
fn a_constant_test_chooses_a_region_and_folds_to_the_constant_of_the_dialect() {
    let text = "func.func @f(%x: i32) -> i32 {
          %no = arith.constant false
          %three = flow.number 3 : i32 -> i32
          %r = flow.when %no : i32 { flow.end %x : i32 } else {
            %nine = flow.square %three : i32
            flow.end %nine : i32
          }
          return %r : i32
        }";
    let checks = ["[[N:%.*]] = flow.number 9 : i32", "-NEXT: return [[N]]"];
    check(&after("sccp, canonicalize", text), &checks);
}

#[test]
fn equal_reads_merge_unless_a_write_comes_between() {
    let text = "func.func @f(%m: memref<i32>, %other: memref<i32>) -> (i32, i32, i32) {
          %a = flow.peek %m : memref<i32>
          %unused = flow.peek %other : memref<i32>
          %b = flow.peek %m : memref<i32>
          flow.copy %other, %m : memref<i32>, memref<i32>
          %c = flow.peek %m : memref<i32>
          return %a, %b, %c : i32, i32, i32
        }";
    let checks = [
        "%0 = flow.peek %arg0",
        "-NEXT: flow.copy",
        "-NEXT: %1 = flow.peek",
        "return %0, %0, %1",
    ];
    check(&after("cse", text), &checks);
}

#[test]
fn ops_that_would_mislead_a_stock_pass_do_not_verify() {
    let function = |body| format!("flow.func @f(%x: i32, %n: index, %t: i1) -> i32 {{ {body} }}");
    for (text, expected) in [
        (function("flow.end"), "where the function has the result(s)"),
        (function("%y = flow.call @g(%x) : (i32) -> i32\nflow.end %y : i32"), "no function"),
        (function("%y = flow.call @f(%x) : (i32) -> i32\nflow.end %y : i32"), "argument(s)"),
        (function("flow.jump ^a(%n : index)\n^a(%y: i32): flow.end %y : i32"), "type mismatch"),
        (function("flow.jump ^a\n^a(%y: i32): flow.end %y : i32"), "0 operands"),
        (function("%y = flow.repeat %n(%x) : (i32) -> i32 { flow.end %x : i32 }\nflow.end %y : i32"), "for each result"),
        (function("%y = flow.when %t : i32 { flow.end } else { flow.end %x : i32 }\nflow.end %y : i32"), "along control flow edge"),
        (function("%y = flow.when %t : i32 { ub.unreachable } else { flow.end %x : i32 }\nflow.end %y : i32"), "`return_like`"),
        (r#""flow.func"() <{sym_name = "f", function_type = i32}> ({}) : () -> ()"#.into(), "a function type"),
        (r#""flow.func"() <{sym_name = "f", function_type = () -> (), arg_attrs = 1}> ({}) : () -> ()"#.into(), "lists"),
        ("flow.func @public_without_body()".into(), "public visibility"),
    ] {
        let error = Module::parse(&context(), &text).expect_err(&text).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

trait Cost {
    fn cycles(&self) -> u32;
}

impl Cost for u32 {
    fn cycles(&self) -> u32 {
        *self
    }
}

#[dialect]
mod timed {
    #[op(implements(Cost = 7_u32))]
    fn slow() -> Value<i32>;
}

#[test]
fn an_op_has_only_the_interfaces_that_it_declares() {
    let context = Context::new();
    Module::new(&context)
        .func("f", [], |f, []| {
            let slow = f.emit(timed::slow())?;
            let square = f.emit(flow::square(slow))?;
            let cost = |value: Value| {
                value
                    .definition()?
                    .interface::<dyn Cost>()
                    .map(Cost::cycles)
            };
            assert_eq!([slow, square].map(cost), [Some(7), None]);
            assert!(
                slow.definition()
                    .unwrap()
                    .interface::<dyn std::fmt::Debug>()
                    .is_none()
            );
            Ok([square])
        })
        .unwrap();
}
