//! Facts that flow: where they get to, what stops them, and how they follow changes of the IR.

use super::ranges::example::{Range, decide};
use super::{all_ops, function};
use crate::support::count;
use liveness::Live;
use opsmith::dialects::arith;
use opsmith::ir::{Fact, Flow, Lattice};
use opsmith::prelude::*;
use std::cell::Cell;

#[path = "../../../examples/liveness.rs"]
#[allow(dead_code, reason = "the tests do not use its `main`")]
pub mod liveness;

const ANY: Range = Range {
    low: -128,
    high: 127,
};

/// The result of each op that has the attribute `ask`.
fn asked<'f>(f: &Builder<'f>) -> Vec<Value<'f>> {
    let ops = all_ops(f.block().unwrap()).filter(|op| op.attribute("ask").is_some());
    ops.map(|op| op.result().unwrap()).collect()
}

fn facts<F: Fact>(text: &str) -> Vec<F> {
    let context = Context::new();
    context.allow_unregistered_dialects();
    let mut module = Module::parse(&context, text).unwrap();
    module.edit(|f| asked(f).into_iter().map(|value| f.fact(value)).collect())
}

/// Programs in which `%two` and `%five` may reach `%x`, and the range that this then has.
fn paths() -> Vec<(String, Range)> {
    let known = Range { low: 2, high: 5 };
    let call = "%a = call @g(%two) : (i8) -> i8\n%x = call @g(%five) : (i8) -> i8";
    let callee =
        |visibility| format!("func.func {visibility} @g(%y: i8) -> i8 {{ return %y : i8 }}");
    let recursive = "func.func private @g(%y: i8) -> i8 {
        %c = \"some.bit\"() : () -> i1
        cf.cond_br %c, ^again, ^done(%y : i8)
        ^again: %z = call @g(%y) : (i8) -> i8\ncf.br ^done(%z : i8)
        ^done(%r: i8): return %r : i8 }";
    let private = callee("private");
    let cases = [
        ("cf.cond_br %c, ^to(%two : i8), ^to(%five : i8)\n^to(%x: i8):", "", known),
        ("cf.switch %two : i8, [default: ^to(%two : i8), 1: ^to(%five : i8)]\n^to(%x: i8):", "", known),
        ("%x = scf.if %c -> i8 { scf.yield %two : i8 } else { scf.yield %five : i8 }", "", known),
        ("%x = scf.for %i = %n to %m step %n iter_args(%y = %two) -> i8 { scf.yield %five : i8 }", "", known),
        ("%x = affine.for %i = 0 to %m iter_args(%y = %two) -> i8 { affine.yield %five : i8 }", "", known),
        ("%x = scf.while (%y = %two) : (i8) -> i8 { scf.condition(%c) %y : i8 } do { ^b(%z: i8): scf.yield %five : i8 }", "", known),
        ("%x = scf.execute_region -> i8 { cf.cond_br %c, ^a, ^b\n^a: scf.yield %two : i8\n^b: scf.yield %five : i8 }", "", known),
        (call, &private, known),
        (call, recursive, known),
        (call, &callee(""), ANY),
        (call, "func.func private @g(i8) -> i8", ANY),
        (&format!("%p = func.constant @g : (i8) -> i8\n{call}"), &private, ANY),
        (&format!("\"some.use\"() <{{of = [@g]}}> : () -> ()\n{call}"), &private, ANY),
        ("%x = \"some.region\"(%two) ({ \"some.end\"(%five) : (i8) -> () }) : (i8) -> i8", "", ANY),
        ("\"some.jump\"(%two, %five)[^to] : (i8, i8) -> ()\n^to(%x: i8):", "", ANY),
        ("%x = scf.parallel (%i) = (%n) to (%m) step (%n) init (%two) -> i8 {
            scf.reduce(%five : i8) { ^b(%a: i8, %b: i8): %s = arith.addi %a, %b : i8\nscf.reduce.return %s : i8 } }", "", ANY),
    ];
    let program = |(path, others, range): (&str, &str, Range)| {
        let text = format!(
            "func.func @f(%c: i1, %n: index, %m: index) -> i8 {{
               %two = arith.constant {{ask}} 2 : i8\n%five = arith.constant {{ask}} 5 : i8
               {path}
               %r = arith.maxsi %x, %x {{ask}} : i8\nreturn %r : i8 }}\n{others}"
        );
        (text, range)
    };
    cases.map(program).into()
}

#[test]
fn facts_go_forward_where_an_interface_shows_the_way() {
    for (text, range) in paths() {
        assert_eq!(facts::<Range>(&text)[2], range, "{text}");
    }
}

#[test]
fn facts_go_backward_the_same_way() {
    for (text, range) in paths() {
        assert_eq!(facts::<Live>(&text)[1..], [Live(true); 2], "{text}");
        let unused = text.replacen(
            "return %r : i8",
            "%k = arith.constant 0 : i8\nreturn %k : i8",
            1,
        );
        assert_eq!(facts::<Live>(&unused)[1], Live(range == ANY), "{unused}");
    }
}

#[test]
fn ir_that_does_not_verify_gets_safe_facts() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(&context, &paths()[3].0)?;
    module.edit(|f| {
        assert_ne!(f.fact::<Range>(asked(f)[2]), ANY);
        let end = all_ops(f.block()?)
            .find(|op| op.name() == "scf.yield")
            .unwrap();
        f.at(end).op("scf.yield").build()?;
        f.erase(end)?;
        assert_eq!(f.fact::<Range>(asked(f)[2]), ANY);
        assert_eq!(f.fact::<Range>(asked(f)[1]), Range { low: 5, high: 5 });
        assert_eq!(f.fact::<Live>(asked(f)[0]), Live(true));
        Ok(())
    })
}

#[test]
fn facts_follow_each_kind_of_change() -> Result<()> {
    let context = Context::new();
    context.allow_unregistered_dialects();
    for (text, range) in paths().into_iter().filter(|(_, range)| *range != ANY) {
        Module::parse(&context, &text)?.edit(|f| {
            let [two, five, x] = asked(f)[..] else {
                unreachable!()
            };
            let (start, number) = (f.after(five.definition().unwrap()), Constant::Integer);
            assert_eq!(f.fact::<Range>(x), range);
            let nine = start.constant(number(9), x.type_ref())?;
            assert_eq!(f.fact::<Live>(nine), Live(false));
            f.replace_uses(five, nine)?;
            assert_eq!(
                (f.fact::<Range>(x).high, f.fact(nine)),
                (9, Live(true)),
                "{text}"
            );
            let value = f.number_attribute(number(-3), x.type_ref())?;
            f.set_attribute(two.definition().unwrap(), "value", value)?;
            assert_eq!(f.fact::<Range>(x), Range { low: -3, high: 9 }, "{text}");
            if text.contains("@g") {
                let of = f.function_type(&[x.type_ref()], &[x.type_ref()]);
                start
                    .op("func.constant")
                    .attribute("value", f.symbol_attribute("g"))
                    .value(of)?;
                assert_eq!(f.fact::<Range>(x), ANY, "{text}");
            }
            Ok::<_, opsmith::Error>(())
        })?;
    }
    Ok(())
}

#[test]
fn a_guard_sees_that_a_rewrite_has_made_a_value_live() -> Result<()> {
    /// The first guard starts the analysis, the second rule uses a dead op, and the third would then remove that.
    #[rewrite]
    fn rules(op: Op, f: &Builder) -> Value {
        match op {
            arith::addf(x, _) if !f.fact::<Live>(x).0 => x,
            arith::negf(_) => op.previous().map(Op::result),
            arith::subf(x, y) if !f.fact::<Live>(x).0 => y,
        }
    }
    let context = Context::new();
    let body = "%first = arith.addf %x, %x : f32
        %dead = arith.mulf %x, %x : f32\n%negated = arith.negf %x : f32
        %r = arith.subf %negated, %first : f32\nreturn %r : f32";
    let mut module = function(&context, "(%x: f32) -> f32", body);
    assert_eq!(
        (
            rules().apply(&mut module)?.total(),
            count(&module, "arith.subf")
        ),
        (1, 1)
    );
    Ok(())
}

thread_local!(static STEPS: Cell<usize> = const { Cell::new(0) });

/// The longest path to a value. In a loop it grows without end, and it has no widening.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Depth(u64);

impl Fact for Depth {
    const FLOW: Flow<Self> = Flow::FORWARD;

    fn of(_: Value, operands: &[Self]) -> Self {
        STEPS.set(STEPS.get() + 1);
        Self(
            operands
                .iter()
                .map(|it| it.0.saturating_add(1))
                .max()
                .unwrap_or(0),
        )
    }
}

impl Lattice for Depth {
    fn unknown(_: Value) -> Self {
        Self(u64::MAX)
    }

    fn join(&self, other: &Self) -> Self {
        Self(self.0.max(other.0))
    }
}

/// A function with `count` of `link`, each of which makes `%NEW` of `%OLD`.
fn chain(count: usize, link: &str) -> String {
    let link = |n: usize| {
        link.replace("OLD", &format!("x{n}"))
            .replace("NEW", &format!("x{}", n + 1))
    };
    format!(
        "func.func @f(%n: index, %m: index) -> i8 {{ %x0 = arith.constant 1 : i8\n%nine = arith.constant 9 : i8
         {}\n%r = arith.maxsi %x{count}, %x0 {{ask}} : i8\nreturn %r : i8 }}",
        String::from_iter((0..count).map(link))
    )
}

#[test]
fn a_lattice_that_never_settles_ends_as_unknown_in_linear_time() {
    let link = "%NEW = scf.for %i = %n to %m step %n iter_args(%y = %x0) -> i8 {
        %z = arith.addi %y, %OLD : i8\nscf.yield %z : i8 }\n";
    for count in [1, 300] {
        STEPS.set(0);
        assert_eq!(facts::<Depth>(&chain(count, link)), [Depth(u64::MAX)]);
        assert!(STEPS.get() < 400 * count, "{}", STEPS.get());
    }
}

#[test]
fn rewrites_that_each_ask_for_a_fact_take_linear_time() -> Result<()> {
    #[rewrite]
    fn swap(op: Op, f: &Builder) -> Value {
        match op {
            arith::addi(x, y) if f.fact::<Depth>(x) != Depth(u64::MAX) => arith::subi(x, y),
        }
    }
    let (context, count) = (Context::new(), 3000);
    let mut module = Module::parse(
        &context,
        &chain(count, "%NEW = arith.addi %OLD, %nine : i8\n"),
    )?;
    STEPS.set(0);
    assert_eq!(swap().apply(&mut module)?.total(), count);
    assert!(STEPS.get() < 20 * count, "{}", STEPS.get());
    Ok(())
}

#[test]
fn each_rewrite_of_a_long_chain_can_enable_the_next() -> Result<()> {
    let link = "%NEW_a = arith.maxsi %OLD, %x0 : i8\n%NEW = arith.remsi %NEW_a, %nine : i8\n";
    let context = Context::new();
    let mut module = Module::parse(&context, &chain(500, link))?;
    assert_eq!(decide().apply(&mut module)?.total(), 500);
    Ok(())
}
