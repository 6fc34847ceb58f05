//! Strategies, right sides that reach past the root, and facts.

use super::{function, keeps, rewrites};
use opsmith::dialects::{arith, math};
use opsmith::ir::Fact;
use opsmith::prelude::*;
use opsmith::rewrite::Strategy;

const UNARY: &str = "(%x: f32) -> f32";

#[rewrite]
fn drop_roots(op: Op) -> Value {
    match op {
        math::sqrt(math::absf(x)) => x,
    }
}

#[test]
fn strategies_differ_in_what_they_remove() {
    let (unused, released) = ("%u = math.exp %x : f32\n", "%a = math.absf %x : f32\n");
    let before = format!("{unused}{released}%r = math.sqrt %a : f32\nreturn %r : f32");
    for (strategy, left) in [
        (Strategy::Sweep, unused.to_owned()),
        (Strategy::TopDown, String::new()),
        (Strategy::BottomUp, String::new()),
    ] {
        let rules = drop_roots().strategy(strategy);
        rewrites(rules, UNARY, &before, &format!("{left}return %x : f32"));
    }
}

#[test]
fn the_direction_decides_between_rules_that_compete() {
    #[rewrite]
    fn compete(op: Op) -> Value {
        match op {
            math::absf(x) => math::exp(x),
        }
    }
    let before = "%a = math.absf %x : f32\n%r = math.sqrt %a : f32\nreturn %r : f32";
    let rules = |strategy| drop_roots().strategy(strategy).and(compete());
    rewrites(rules(Strategy::BottomUp), UNARY, before, "return %x : f32");
    let after = before.replace("absf", "exp");
    rewrites(rules(Strategy::TopDown), UNARY, before, &after);
}

#[test]
fn greedy_strategies_leave_constants_as_mlir_does() {
    let text = "func.func @f(%c: i1) {
          %a = arith.constant 1 : i32
          %b = arith.constant 2 : i32
          vector.print %b : i32
          %d = arith.constant 3 : i32
          scf.if %c {
            %e = arith.constant 1 : i32
            %g = arith.constant 4 : i32
            vector.print %e : i32
            vector.print %g : i32
          }
          vector.print %a : i32
          vector.print %d : i32
          return
        }
        func.func @g() -> i32 {
          %a = arith.constant 1 : i32
          return %a : i32
        }";
    let context = Context::new();
    let mut module = Module::parse(&context, text).unwrap();
    drop_roots()
        .strategy(Strategy::TopDown)
        .apply(&mut module)
        .unwrap();
    let expected = crate::support::stock("mlir-opt", &["--canonicalize"], text);
    assert_eq!(module.to_string().trim(), expected.trim());
}

#[test]
fn a_greedy_strategy_reports_a_cycle_and_obeys_a_limit() {
    #[rewrite]
    fn flip(op: Op) -> Value {
        match op {
            math::sin(x) => math::cos(x),
            math::cos(x) => math::sin(x),
        }
    }
    let (context, rules) = (Context::new(), flip().strategy(Strategy::BottomUp));
    let mut module = function(&context, UNARY, "%r = math.sin %x : f32\nreturn %r : f32");
    assert_eq!(rules.apply_at_most(&mut module, 3).unwrap().total(), 3);
    let error = rules.apply(&mut module).unwrap_err();
    assert!(error.message().contains("keep rewriting"), "{error}");
}

#[test]
fn one_op_can_replace_all_users() {
    #[rewrite]
    fn odd(op: Op) -> Value {
        match op {
            math::sin(x) if op.result()?.all_users(Op::is::<arith::negf>) => {
                replace_users(math::sin(arith::negf(x)))
            }
            math::cos(x) => replace_users(x),
        }
    }
    let signature = "(%x: f32) -> (f32, f32)";
    let before = "%s = math.sin %x : f32\n%a = arith.negf %s : f32\n%b = arith.negf %s : f32\n";
    let after = "%n = arith.negf %x : f32\n%s = math.sin %n : f32\nreturn %s, %s : f32, f32";
    for strategy in [Strategy::Sweep, Strategy::BottomUp] {
        let before = format!("{before}return %a, %b : f32, f32");
        rewrites(odd().strategy(strategy), signature, &before, after);
    }
    keeps(
        odd(),
        signature,
        &format!("{before}return %a, %s : f32, f32"),
    );
    keeps(odd(), UNARY, "%c = math.cos %x : f32\nreturn %c : f32");
    let widened = "%c = math.cos %x : f32\n%w = arith.extf %c : f32 to f64\nreturn %w : f64";
    keeps(odd(), "(%x: f32) -> f64", widened);
}

#[test]
fn users_see_the_type_of_a_retyped_result() {
    #[rewrite]
    fn stay_narrow(op: Op) -> Value {
        match op {
            arith::extf(x) => retyped(x),
        }
    }
    let before = "%w = arith.extf %x : f32 to f64\nvector.print %w : f64\nreturn";
    rewrites(
        stay_narrow(),
        "(%x: f32)",
        before,
        "vector.print %x : f32\nreturn",
    );

    let context = Context::new();
    let returned = "%w = arith.extf %x : f32 to f64\nreturn %w : f64";
    let mut module = function(&context, "(%x: f32) -> f64", returned);
    assert!(stay_narrow().apply(&mut module).is_err());
}

#[test]
fn a_fact_is_worked_out_once_for_each_value_of_a_long_chain() {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static CALLS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Clone, Copy)]
    struct Depth(usize);

    impl Fact for Depth {
        fn of(_: Value, operands: &[Self]) -> Self {
            CALLS.fetch_add(1, Ordering::Relaxed);
            Self(operands.iter().map(|it| it.0 + 1).max().unwrap_or(0))
        }
    }
    const LENGTH: usize = 20_000;
    let context = Context::new();
    let built = Module::new(&context).func("f", [scalar::<f32>()], |f, [x]| {
        let last = (0..LENGTH).try_fold(x, |y, _| f.emit(arith::addf(y, y)))?;
        assert_eq!([last, x].map(|value| f.fact::<Depth>(value).0), [LENGTH, 0]);
        Ok([last])
    });
    built.unwrap();
    assert_eq!(CALLS.load(Ordering::Relaxed), LENGTH + 1);
}
