//! A rule may move the regions of its root, but can neither drop their effects nor repeat them.

use super::{context, flow};
use opsmith::dialects::{arith, scf};
use opsmith::ndarray::arr0;
use opsmith::prelude::*;

/// Adds `x` to the memory `n` times, and returns the sum of the old contents.
const COUNTING: &str = "func.func @f(%n: index, %x: i32, %m: memref<i32>) -> i32 {
      %zero = arith.constant 0 : i32
      %true = arith.constant true
      %r = flow.repeat %n(%zero) : (i32) -> i32 {
      ^round(%sum: i32):
        %old = memref.load %m[] : memref<i32>
        %next = flow.when %true : i32 {
          %new = arith.addi %old, %x : i32
          memref.store %new, %m[] : memref<i32>
          %more = arith.addi %sum, %old : i32
          flow.end %more : i32
        } else {
          memref.store %zero, %m[] : memref<i32>
          flow.end %zero : i32
        }
        flow.end %next : i32
      }
      return %r : i32
    }";

#[rewrite]
fn to_stock(op: Op, f: &Builder) -> Value {
    match op {
        flow::repeat {
            count,
            starts,
            body,
        } => scf::r#for(0, count, 1, starts).take_body(body),
        flow::when {
            test: arith::constant(true),
            yes,
            no,
        } => {
            f.discard(no)?;
            f.inline(yes, &[])
        }
    }
}

#[test]
fn a_loop_that_stores_moves_and_a_branch_goes_in_line() {
    let context = context();
    let mut module = Module::parse(&context, COUNTING).unwrap();
    assert_eq!(to_stock().apply(&mut module).unwrap().total(), 2);
    let (program, mut memory) = (Program::compile(&module, &Target::host()).unwrap(), arr0(1));
    let sum: i32 = program.call("f", (4_usize, 10, &mut memory)).unwrap();
    assert_eq!((sum, memory[()]), (1 + 11 + 21 + 31, 41));
}

#[rewrite]
fn careless(op: Op, f: &Builder) -> Value {
    match op {
        flow::repeat { starts, body, .. } if starts.len() == 1 => {
            let once = f.inline(body, &starts)?;
            f.inline(body, &once)
        }
        flow::when { yes, .. } => f.inline(yes, &[]),
    }
}

#[test]
fn a_rule_that_would_repeat_or_drop_effects_declines_and_changes_nothing() {
    let context = context();
    let mut module = Module::parse(&context, COUNTING).unwrap();
    let before = module.to_string();
    assert_eq!(careless().apply(&mut module).unwrap().total(), 0);
    assert_eq!(module.to_string(), before);
    let why = careless().explain(&module, |op| op.name().starts_with("flow."));
    let why = String::from_iter(why.iter().map(ToString::to_string));
    assert!(
        why.contains("would repeat") && why.contains("would drop the effects"),
        "{why}"
    );
}

#[test]
fn a_region_is_not_taken_outside_a_rule() {
    let context = context();
    Module::parse(&context, COUNTING).unwrap().edit(|f| {
        let when = f
            .block()
            .unwrap()
            .walk()
            .find(|op| op.is::<flow::when>())
            .unwrap();
        let error = f
            .at(when)
            .inline(when.regions().next().unwrap(), &[])
            .unwrap_err();
        assert!(error.message().contains("only a rule"), "{error}");
    });
}
