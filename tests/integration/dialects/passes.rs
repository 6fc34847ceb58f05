//! What stock passes make of declared ops.

use super::signatures::lab;
use super::syntax::text;
use super::{context, count};
use opsmith::prelude::*;

fn after<'c>(context: &'c Context, passes: &str, source: &str) -> Module<'c> {
    let mut module = Module::parse(context, source).unwrap();
    module.run_passes(passes).unwrap();
    module
}

#[test]
fn cse_merges_only_equal_ops_with_no_effects() {
    let context = context(text::dialect());
    let source = r#"func.func @f(%x: f32) -> (f32, f32, f32, f32, f32, f32) {
      %a = text.step none %x : f32
      %b = text.step none %x by 1 : f32
      %c = text.step none %x by 2 : f32
      %d = text.step dense %x : f32
      text.log %x as "twice" : f32
      text.log %x as "twice" : f32
      %e = "text.other"(%x) : (f32) -> f32
      %f = "text.other"(%x) : (f32) -> f32
      return %a, %b, %c, %d, %e, %f : f32, f32, f32, f32, f32, f32
    }"#;
    let module = after(&context, "cse", source);
    assert_eq!(
        ["text.step", "text.log", "text.other"].map(|name| count(&module, name)),
        [3, 2, 2]
    );
}

#[test]
fn cse_knows_that_operands_commute() {
    let context = context(lab::dialect());
    let source = r#"func.func @f(%x: f32, %y: f32) -> (f32, f32) {
      %a = "lab.add"(%x, %y) : (f32, f32) -> f32
      %b = "lab.add"(%y, %x) : (f32, f32) -> f32
      return %a, %b : f32, f32
    }"#;
    assert_eq!(count(&after(&context, "cse", source), "lab.add"), 1);
}

#[test]
fn canonicalize_removes_unused_ops_unless_they_hold_effects() {
    let context = context(text::dialect());
    let source = r#"func.func @f(%x: f32) {
      %a = text.step none %x : f32
      text.wrap() { text.done %a : f32 } : () -> ()
      text.wrap() { text.log %x as "kept" : f32
        text.done } : () -> ()
      %b = "text.other"() : () -> f32
      return
    }"#;
    let module = after(&context, "canonicalize", source);
    assert_eq!(
        ["text.step", "text.wrap", "text.log", "text.other"].map(|name| count(&module, name)),
        [0, 1, 1, 1]
    );
}

/// Stock MLIR crashes on an op of an unknown dialect that has one region.
#[test]
fn inline_and_symbol_dce_see_into_declared_and_undeclared_regions() {
    let context = context(text::dialect());
    let source = r#"
    func.func private @unused() { return }
    func.func private @named() { return }
    func.func private @inner(%x: f32) {
      text.log %x as "inner" : f32
      "text.other"() ({ "text.end"() : () -> () }) : () -> ()
      return
    }
    func.func @f(%x: f32) -> index {
      text.wrap() { func.call @inner(%x) : (f32) -> ()
        text.done } : () -> ()
      "text.other"() ({ func.call @inner(%x) : (f32) -> ()
        "text.end"() : () -> () }) : () -> ()
      %n = text.numbers @named<[], 1.0, 1, f32>
      return %n : index
    }"#;
    assert_eq!(
        count(&after(&context, "symbol-dce", source), "func.func"),
        3
    );
    let module = after(&context, "inline, symbol-dce", source);
    assert_eq!(
        ["func.call", "text.log", "func.func"].map(|name| count(&module, name)),
        [0, 2, 2],
        "{module}"
    );
}

#[test]
fn a_function_that_ends_in_a_declared_terminator_is_not_inlined() {
    let context = context(text::dialect());
    for end in ["text.done %x : f32", r#""text.end"(%x) : (f32) -> ()"#] {
        let source = format!(
            "func.func private @odd(%x: f32) -> f32 {{ {end} }}
            func.func @f(%x: f32) -> f32 {{
              %y = call @odd(%x) : (f32) -> f32
              return %y : f32
            }}"
        );
        assert_eq!(count(&after(&context, "inline", &source), "func.call"), 1);
    }
}
