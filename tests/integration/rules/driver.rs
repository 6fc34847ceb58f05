//! Fixed points, dead ops, effects, failures, reports and explanations.

use super::{count_prefixed, function, keeps, rewrites};
use crate::demo_opt::demo;
use opsmith::ErrorKind;
use opsmith::dialects::{any, arith, math, memref};
use opsmith::prelude::*;

const FLOATS: &str = "(%a: f32, %b: f32) -> f32";

#[rewrite]
fn cancel(op: Op) -> Value {
    match op {
        arith::negf(arith::negf(x)) => x,
        arith::subf(x, x) if !x.type_ref().is_tensor() => arith::constant(0),
    }
}

/// The message with which `rules` fail on `body`, and the function as they leave it.
#[track_caller]
fn failure(rules: RuleSet, body: &str) -> (String, bool) {
    let context = Context::new();
    let mut module = function(&context, FLOATS, body);
    let before = module.to_string();
    let message = rules.apply(&mut module).unwrap_err().to_string();
    assert!(
        message.contains(file!()) && message.contains(&format!("of `{}`", rules.name())),
        "{message}"
    );
    (message, module.to_string() == before)
}

#[test]
fn ops_in_regions_and_in_every_block_are_rewritten() {
    let body = |negate: &dyn Fn(&str) -> String, [x, y, z]: [&str; 3]| {
        format!(
            "cf.cond_br %c, ^first, ^second
            ^first:
              %i = scf.if %c -> f32 {{ {} scf.yield {x} : f32 }} else {{ {} scf.yield {y} : f32 }}
              return %i : f32
            ^second:
              {} return {z} : f32",
            negate("%x"),
            negate("%y"),
            negate("%z")
        )
    };
    let before = body(
        &|name| format!("{name} = arith.negf %n : f32"),
        ["%x", "%y", "%z"],
    );
    rewrites(
        cancel(),
        "(%a: f32, %c: i1) -> f32",
        &format!("%n = arith.negf %a : f32 {before}"),
        &body(&|_| String::new(), ["%a"; 3]),
    );
}

#[test]
fn pure_ops_die_with_their_last_user_and_effects_stay() {
    let effects = "%v = func.call @f(%a, %b) : (f32, f32) -> f32  \"demo.log\"(%v) {label = \"v\"} : (f32) -> ()";
    rewrites(
        cancel(),
        FLOATS,
        &format!(
            "{effects}  %e = math.exp %v : f32  %t = math.tanh %e : f32  %r = arith.subf %t, %t : f32  return %r : f32"
        ),
        &format!("{effects}  %r = arith.constant 0.0 : f32  return %r : f32"),
    );
    let call = "%v = func.call @f(%a, %b) : (f32, f32) -> f32";
    rewrites(
        cancel(),
        FLOATS,
        &format!("{call}  %r = arith.subf %v, %v : f32  return %r : f32"),
        &format!("{call}  %r = arith.constant 0.0 : f32  return %r : f32"),
    );
}

#[test]
fn an_effect_is_matched_only_as_a_root_that_is_named() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::negf(memref::load(buffer, indices)) => memref::load(buffer, indices),
            any::op(_) if op.is::<demo::log>() => erase(),
            _ if op.name() == "memref.store" => erase(),
        }
    }
    keeps(
        rules(),
        "(%m: memref<f32>, %a: f32) -> f32",
        "%v = memref.load %m[] : memref<f32>  memref.store %a, %m[] : memref<f32>
         \"demo.log\"(%v) {label = \"v\"} : (f32) -> ()  %r = arith.negf %v : f32  return %r : f32",
    );
}

#[test]
fn a_guard_on_uses_holds_once_the_other_user_is_gone() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::exp(inner @ math::log(x)) if inner.has_one_use() => x,
        }
    }
    rewrites(
        rules().and(cancel()),
        "(%a: f32) -> (f32, f32)",
        "%l = math.log %a : f32  %e = math.exp %l : f32  %z = arith.subf %l, %l : f32  return %e, %z : f32, f32",
        "%z = arith.constant 0.0 : f32  return %a, %z : f32, f32",
    );
}

#[test]
fn rules_that_work_upwards_are_no_cycle() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            opsmith::dialects::func::call(..) => erase(),
        }
    }
    let calls: String = (0..300)
        .map(|step| format!("%v{} = func.call @f(%v{step}) : (f32) -> f32\n", step + 1))
        .collect();
    rewrites(
        rules(),
        "(%v0: f32) -> f32",
        &format!("{calls} return %v0 : f32"),
        "return %v0 : f32",
    );
}

#[test]
fn a_cycle_names_its_rules_and_no_others() {
    #[rewrite]
    fn circle(op: Op) -> Value {
        match op {
            math::tan(x) => math::sin(x),
            math::sin(x) => math::cos(x),
            math::cos(x) => math::sin(x),
            math::exp(x) => math::exp(math::absf(x)),
        }
    }
    let (message, _) = failure(circle(), "%r = math.tan %a : f32  return %r : f32");
    assert!(
        message.contains("math::sin(x)")
            && message.contains("math::cos(x)")
            && !message.contains("tan"),
        "{message}"
    );
    let (message, _) = failure(circle(), "%r = math.exp %a : f32  return %r : f32");
    assert!(message.contains("without end: `math::exp(x)`"), "{message}");
}

#[test]
fn a_faulty_rule_is_named_and_changes_nothing() {
    #[rewrite]
    fn faulty(op: Op, f: &Builder) -> Value {
        match op {
            math::sin(x) => arith::addi(x, x),
            math::cos(x) => arith::extf(x).result("f64"),
            math::tan(x) => (x, x),
            math::exp(x) => {
                let negated = f.emit(arith::negf(x))?;
                assert!(negated == x, "on the right");
                negated
            }
            math::log(x) if x.shape()[0].is_some() => x,
            math::erf(x) => {
                Builder::erase(f, op)?;
                x
            }
        }
    }
    for (name, fault) in [
        ("sin", "invalid IR"),
        ("cos", "a `f64` would replace it"),
        ("tan", "2 would replace"),
        ("exp", "panicked: on the right"),
        ("log", "panicked: index out of bounds"),
        ("erf", "failed"),
    ] {
        let (message, is_unchanged) = failure(
            faulty(),
            &format!("%r = math.{name} %a : f32  return %r : f32"),
        );
        assert!(
            is_unchanged
                && message.contains(fault)
                && message.contains(&format!("`math::{name}(x)`")),
            "{message}"
        );
    }
}

#[test]
fn a_value_from_further_down_is_an_error() {
    #[rewrite]
    fn late(op: Op, f: &Builder) -> Value {
        match op {
            math::sin(_) => op.next().map(|next| f.emit(arith::negf(next.result()?))),
            math::cos(_) => op.next().map(|next| next.result()),
        }
    }
    for name in ["sin", "cos"] {
        let (message, _) = failure(
            late(),
            &format!("%r = math.{name} %a : f32  %s = math.exp %r : f32  return %s : f32"),
        );
        assert!(message.contains("dominate"), "{message}");
    }
}

#[test]
fn the_report_counts_each_rule() -> Result<()> {
    let context = Context::new();
    let negations: String = (0..6)
        .map(|step| format!("%v{} = arith.negf %v{step} : f32\n", step + 1))
        .collect();
    let mut module = function(
        &context,
        "(%v0: f32) -> f32",
        &format!("{negations} return %v6 : f32"),
    );
    let mut partly = module.clone();
    let report = cancel().apply(&mut module)?;
    let fired: Vec<_> = report
        .fired
        .iter()
        .map(|(rule, count)| (rule.pattern, *count))
        .collect();
    assert_eq!(
        fired,
        [("arith::negf(arith::negf(x))", 3), ("arith::subf(x, x)", 0)]
    );
    assert!(
        report.to_string().contains(&format!(
            "3  `arith::negf(arith::negf(x))` of `cancel` ({}:",
            file!()
        )),
        "{report}"
    );
    assert_eq!(cancel().apply(&mut module)?.total(), 0);
    assert_eq!(cancel().apply_at_most(&mut partly, 1)?.total(), 1);
    assert_eq!(count_prefixed(&partly, "arith.negf"), 4);
    Ok(())
}

#[test]
fn an_explanation_gives_the_furthest_test_that_failed() {
    let context = Context::new();
    let module = function(
        &context,
        "(%a: f32, %t: tensor<f32>, %v: vector<2xi8>)",
        "%0 = arith.negf %a : f32  %1 = arith.subf %a, %0 : f32  %2 = arith.subf %t, %t : tensor<f32>  %3 = arith.subf %a, %a : f32  return",
    );
    let before = module.to_string();
    let explanations = cancel().explain(&module, |op| op.name().starts_with("arith."));
    let reasons: Vec<_> = [0, 1, 3, 5, 7]
        .iter()
        .map(|&position| explanations[position].reason.as_deref())
        .collect();
    assert_eq!(
        reasons,
        [
            Some("operand 0 of `arith::negf` is not from `arith::negf`, or that op has effects"),
            Some("it is not `arith::subf`, or it has effects that the rule does not name"),
            Some("operand 1 of `arith::subf` is not the same as the other `x`"),
            Some("the guard `!x.type_ref().is_tensor()` does not hold"),
            None
        ]
    );
    assert_eq!(module.to_string(), before);
}

#[test]
fn a_failure_has_the_kind_and_the_place_of_its_op() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::sin(x) => arith::addi(x, x),
        }
    }
    let context = Context::new();
    let mut module = function(
        &context,
        FLOATS,
        "%r = math.sin %a : f32 loc(\"a.py\":3:1)  return %r : f32",
    );
    let error = rules().apply(&mut module).unwrap_err();
    assert_eq!(
        (error.kind(), error.place().unwrap().to_string()),
        (ErrorKind::Rewrite, "a.py:3:1".into())
    );
}

#[test]
fn rules_can_be_kept_within_one_op() -> Result<()> {
    let context = Context::new();
    let text = |name| {
        format!(
            "func.func @{name}(%a: f32) -> f32 {{ %r = arith.subf %a, %a : f32  return %r : f32 }}"
        )
    };
    let mut module = Module::parse(&context, &(text("f") + &text("g")))?;
    let report =
        module.edit(|builder| cancel().apply_within(builder, builder.block()?.first().unwrap()))?;
    assert_eq!(
        (report.total(), count_prefixed(&module, "arith.subf")),
        (1, 1)
    );
    Ok(())
}
