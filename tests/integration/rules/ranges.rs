//! The analyses of the examples, against MLIR's own and against what compiled code computes.

use super::flows::liveness::prune;
use super::{function, plain_loops};
use crate::support::count;
use example::{Range, decide};
use fastrand::Rng;
use opsmith::prelude::*;

#[path = "../../../examples/ranges.rs"]
#[allow(dead_code, reason = "the tests do not use its `main`")]
pub mod example;

/// Tests whether a loop, which yields what `step` computes, ends below `limit`.
fn tested_loop<'c>(context: &'c Context, step: &str, limit: i32) -> Module<'c> {
    let body = format!(
        "%zero = arith.constant 0 : i32\n%one = arith.constant 1 : i32\n%three = arith.constant 3 : i32
         %limit = arith.constant {limit} : i32
         %end = scf.for %i = %zero to %n step %one iter_args(%at = %zero) -> i32 : i32 {{
           %next = arith.addi %at, %one : i32\n%held = arith.{step}, %three : i32\nscf.yield %held : i32 }}
         %r = arith.cmpi slt, %end, %limit : i32\nreturn %r : i1"
    );
    function(context, "(%n: i32) -> i1", &body)
}

#[test]
fn a_range_settles_through_a_loop_and_feeds_a_guard() -> Result<()> {
    let context = Context::new();
    for (step, limit) in [
        ("minsi %next", 4),
        ("minsi %next", 3),
        ("andi %next", 4),
        ("addi %next", 99),
    ] {
        let mut module = tested_loop(&context, step, limit);
        let program = plain_loops(&module);
        let always_holds = (0..40).all(|n: i32| program.call("f", (n,)).unwrap());
        let report = decide().apply(&mut module)?;
        assert_eq!(report.total(), usize::from(always_holds), "{step} {limit}");
        assert_eq!(
            module.to_string().contains("arith.constant true"),
            always_holds
        );
    }
    Ok(())
}

/// MLIR gives up on a value that grows from round to round, so these do not read the last round.
#[test]
fn ranges_decide_what_those_of_mlir_decide() -> Result<()> {
    let context = Context::new();
    for (step, limit, left) in [
        ("minsi %i", 4, 0),
        ("minsi %i", 3, 1),
        ("maxsi %i", 0, 0),
        ("addi %i", 0, 1),
    ] {
        let mut ours = tested_loop(&context, step, limit);
        let mut stock = ours.clone();
        decide().apply(&mut ours)?;
        stock.run_passes("int-range-optimizations")?;
        assert_eq!(
            [&ours, &stock].map(|module| count(module, "arith.cmpi")),
            [left; 2],
            "{step} {limit}"
        );
    }
    Ok(())
}

/// Writes random functions on `i8`, whose loops and calls all end.
struct Writer {
    random: Rng,
    text: String,
    names: usize,
}

impl Writer {
    fn pick(&mut self, values: &[String]) -> String {
        values[values.len() - 1 - self.random.usize(..values.len().min(6))].clone()
    }

    /// Writes some ops, and gives one of their values.
    fn block(&mut self, mut values: Vec<String>, depth: usize, callees: usize) -> String {
        for _ in 0..self.random.usize(2..7) {
            self.names += 1;
            let (new, a, b) = (
                format!("%v{}", self.names),
                self.pick(&values),
                self.pick(&values),
            );
            let test = format!("{new}c = arith.cmpi slt, {a}, {b} : i8");
            let line = match self.random.usize(..if depth == 0 { 8 } else { 11 }) {
                0 | 1 => format!("{new} = arith.constant {} : i8", self.random.i8(-3..20)),
                2 => format!(
                    "{test}\n{new} = arith.select {new}c, {}, {a} : i8",
                    self.pick(&values)
                ),
                3 => {
                    format!("{new}n = arith.constant 21 : i8\n{new} = arith.remsi {a}, {new}n : i8")
                }
                4 if callees > 0 => format!(
                    "{new} = func.call @g{}({a}, {b}) : (i8, i8) -> i8",
                    self.random.usize(..callees)
                ),
                4..8 => {
                    let name = self
                        .random
                        .choice(["addi", "subi", "muli", "minsi", "maxsi", "andi"]);
                    format!("{new} = arith.{} {a}, {b} : i8", name.unwrap())
                }
                8 => {
                    self.text += &format!("{test}\n{new} = scf.if {new}c -> i8 {{\n");
                    let then = self.block(values.clone(), depth - 1, callees);
                    self.text += &format!("scf.yield {then} : i8 }} else {{\n");
                    format!(
                        "scf.yield {} : i8 }}",
                        self.block(values.clone(), depth - 1, callees)
                    )
                }
                _ => {
                    self.text += &format!(
                        "{new}s = arith.constant 1 : i8\n{new}m = arith.constant 12 : i8\n{new}n = arith.minsi {b}, {new}m : i8
                         {new} = scf.for {new}i = {new}s to {new}n step {new}s iter_args({new}a = {a}) -> i8 : i8 {{\n"
                    );
                    let inner =
                        [values.clone(), vec![format!("{new}i"), format!("{new}a")]].concat();
                    format!(
                        "scf.yield {} : i8 }}",
                        self.block(inner, depth - 1, callees)
                    )
                }
            };
            self.text += &(line + "\n");
            values.push(new);
        }
        self.pick(&values[values.len() - 2..])
    }

    fn function(&mut self, head: &str, callees: usize) {
        self.text += &format!("func.func {head}(%x: i8, %y: i8) -> i8 {{\n");
        self.text += "%m = arith.constant 7 : i8\n%a = arith.andi %x, %m : i8\n%b = arith.andi %y, %m : i8\n";
        let last = self.block(["%y", "%a", "%b"].map(String::from).into(), 2, callees);
        self.text += &format!("return {last} : i8 }}\n");
    }
}

#[test]
fn random_programs_stay_in_their_ranges_and_keep_their_results() -> Result<()> {
    const FUNCTIONS: usize = 80;
    let mut writer = Writer {
        random: Rng::with_seed(1),
        text: String::new(),
        names: 0,
    };
    (0..6).for_each(|n| writer.function(&format!("private @g{n}"), n.min(1)));
    (0..FUNCTIONS).for_each(|n| writer.function(&format!("@f{n}"), 6));
    let context = Context::new();
    let mut module = Module::parse(&context, &writer.text)?;
    let before = plain_loops(&module);
    let ranges: Vec<Range> = module.edit(|f| {
        let functions = f.block().unwrap().ops().skip(6);
        functions
            .map(|op| f.fact(op.body(0).unwrap().last().unwrap().operands()[0]))
            .collect()
    });
    assert!(
        ranges
            .iter()
            .filter(|range| (1..255).contains(&(range.high - range.low)))
            .count()
            > 5
    );
    let report = decide().and(prune()).apply(&mut module)?;
    assert!(report.fired.iter().all(|(_, count)| *count > 5), "{report}");
    let after = plain_loops(&module);
    for (number, range) in ranges.iter().enumerate() {
        for _ in 0..40 {
            let (name, arguments) = (
                format!("f{number}"),
                (writer.random.i8(..), writer.random.i8(-5..25)),
            );
            let found: i8 = before.call(&name, arguments)?;
            assert!(
                (range.low..=range.high).contains(&found.into()),
                "{name}{arguments:?} is {found}"
            );
            assert_eq!(
                after.call::<i8>(&name, arguments)?,
                found,
                "{name}{arguments:?}"
            );
        }
    }
    Ok(())
}
