//! As a pass, a rule set verifies only what it has changed. It must still find all that MLIR's verifier does.

use opsmith::dialects::{arith, func, math, scf};
use opsmith::prelude::*;
use opsmith::rewrite::{LeftSide, Rule, Strategy};
use std::cell::Cell;

thread_local! {
    static VERIFIED: Cell<usize> = const { Cell::new(0) };
}

fn counted<'f>(
    _: &Builder<'f>,
    types: &[TypeRef<'f>],
    _: Attribute<'f>,
) -> Result<Vec<TypeRef<'f>>> {
    VERIFIED.set(VERIFIED.get() + 1);
    Ok(types.to_vec())
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn holds_no_root(op: Op) -> bool {
    !op.walk().into_iter().any(Op::is::<math::sqrt>)
}

#[dialect]
mod picky {
    #[op(result_types = counted)]
    fn counter(x: Value) -> Value;

    #[op(effects, verify = |op| require(op.operands()[0].as_constant().is_none(), "takes no constant"))]
    fn varying(x: Value);

    #[op(no_terminator, effects, verify = |op| require(holds_no_root(op), "holds a root"))]
    fn scope(body: Region);

    #[op(effects, verify = |op| require(op.ancestors().all(holds_no_root), "sees a root"))]
    fn watcher();

    #[op(effects, verify = |op| require(op.previous().is_some(), "comes first"))]
    fn follower();
}

fn context() -> Context {
    let context = Context::new();
    context.register(picky::dialect()).unwrap();
    context.allow_unregistered_dialects();
    context
}

/// The pass must give the error that MLIR gives for the module that it leaves, which has `complaint`.
#[track_caller]
fn breaks(rules: &RuleSet, source: &str, complaint: &str) {
    for strategy in [Strategy::Sweep, Strategy::TopDown] {
        breaks_with(&rules.clone().strategy(strategy), source, complaint);
    }
}

#[track_caller]
fn breaks_with(rules: &RuleSet, source: &str, complaint: &str) {
    let context = context();
    let mut module = Module::parse(&context, source).unwrap();
    let error = Pipeline::new()
        .pass(rules.clone())
        .run(&mut module)
        .unwrap_err();
    let expected = module.verify().unwrap_err();
    assert!(expected.message().contains(complaint), "{expected}");
    assert!(error.message().contains("left invalid IR"), "{error}");
    assert!(error.message().ends_with(expected.message()), "{error}");
}

/// The result of the last `math.cos` in the module.
fn cosine(op: Op) -> Value {
    let all = op.ancestors().last().unwrap().walk();
    all.into_iter()
        .rfind(|op| op.is::<math::cos>())
        .unwrap()
        .result()
        .unwrap()
}

#[rewrite]
fn to_root(op: Op) -> Value {
    match op {
        math::sin(x) => math::sqrt(x),
    }
}

const SINE: &str = "func.func @f(%x: f32) -> f32 { %s = math.sin %x : f32  return %s : f32 }";

#[test]
fn a_value_out_of_scope() {
    #[rewrite]
    fn as_result(op: Op) -> Value {
        match op {
            math::sin(_) => self::cosine(op),
        }
    }
    #[rewrite]
    fn as_operand(op: Op) -> Value {
        match op {
            math::sin(_) => math::exp(cosine(op)),
        }
    }
    let (sine, cosine) = (
        r#"%s = math.sin %x : f32  "other.use"(%s) : (f32) -> ()"#,
        r#"%c = math.cos %x : f32  "other.use"(%c) : (f32) -> ()"#,
    );
    let function = |body: String| format!("func.func @f(%x: f32, %b: i1) {{ {body}\n return }}");
    let cases = [
        (function(format!("{sine} {cosine}")), "dominate"),
        (
            function(format!("scf.if %b {{ {cosine} }} {sine}")),
            "dominate",
        ),
        (
            function(format!("scf.if %b {{ {sine} }} {cosine}")),
            "dominate",
        ),
        (
            function(format!("scf.if %b {{ {cosine} }} else {{ {sine} }}")),
            "dominate",
        ),
        (
            function(format!(
                "cf.cond_br %b, ^a, ^b ^a: {cosine} cf.br ^b ^b: {sine}"
            )),
            "dominate",
        ),
        (
            format!(
                "func.func @g(%x: f32) {{ {cosine} return }} {}",
                function(sine.into())
            ),
            "outside the region",
        ),
        (
            format!(
                "%y = arith.constant 1.0 : f32 %z = math.cos %y : f32 {}",
                function(sine.into())
            ),
            "outside the region",
        ),
    ];
    for (source, complaint) in cases {
        breaks_with(&as_result(), &source, complaint);
        breaks_with(&as_operand(), &source, complaint);
    }
}

#[test]
fn a_user_whose_operand_has_another_type() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::sin(x) => retyped(arith::extf(x).result(scalar::<f64>())),
        }
    }
    let with = |user| {
        format!(
            "func.func private @g(f32) func.func @f(%x: f32) -> f32 {{ %s = math.sin %x : f32 {user} : f32 }}"
        )
    };
    breaks(&rules(), SINE, "function result type");
    breaks(
        &rules(),
        &with("%t = arith.addf %s, %x : f32  return %t"),
        "same type",
    );
    breaks(
        &rules(),
        &with("call @g(%s) : (f32) -> ()  return %x"),
        "operand type mismatch",
    );
}

#[test]
fn a_user_that_reads_how_its_operand_is_defined() {
    #[rewrite]
    fn to_constant(op: Op) -> Value {
        match op {
            math::sin(_) => arith::constant(0.0),
        }
    }
    let source = r#"func.func @f(%x: f32) { %s = math.sin %x : f32  "picky.varying"(%s) : (f32) -> ()  return }"#;
    breaks(&to_constant(), source, "takes no constant");

    // The index of the load is an affine symbol only while all that it is computed from is one.
    #[rewrite]
    fn to_counter(op: Op) -> Value {
        match op {
            arith::muli(..) => op.block().and_then(|body| body.arguments().next()),
        }
    }
    let source = "func.func @f(%m: memref<?xf32>, %n: index, %v: f32) {
        affine.for %i = 0 to 4 {
          %p = arith.muli %n, %n : index
          %q = arith.addi %p, %n : index
          affine.store %v, %m[symbol(%q)] : memref<?xf32>
        }
        return }";
    breaks(&to_counter(), source, "affine.store");
}

#[test]
fn a_verifier_that_reads_other_ops() {
    let source = r#"func.func @f(%x: f32) {
        "picky.scope"() ({ %s = math.sin %x : f32  "other.use"(%s) : (f32) -> () }) : () -> ()
        return }"#;
    breaks(&to_root(), source, "holds a root");
    let source = format!(r#"func.func @g() {{ "picky.watcher"() : () -> ()  return }} {SINE}"#);
    breaks(&to_root(), &source, "sees a root");
}

#[test]
fn tidying_with_no_rewrite() {
    let source = r#"func.func @f(%x: f32) { %c = math.cos %x : f32  "picky.follower"() : () -> ()  return }"#;
    breaks_with(
        &to_root().strategy(Strategy::BottomUp),
        source,
        "comes first",
    );
}

#[test]
fn a_terminator_that_does_not_fit() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            scf::r#yield([_]) => scf::r#yield(()),
        }
    }
    let source = "func.func @f(%x: f32, %b: i1) -> f32 {
        %r = scf.if %b -> f32 { scf.yield %x : f32 } else { scf.yield %x : f32 }
        return %r : f32 }";
    breaks(&rules(), source, "scf.if");

    let unknown = LeftSide::named("other.end", []);
    let rule = Rule::new("drop", unknown, |_, _, []| {
        Ok(opsmith::Operand::deferred(erase()))
    });
    let source = r#"func.func @f(%x: f32) { %c = math.cos %x : f32  "other.end"() : () -> () }"#;
    breaks_with(
        &RuleSet::new("drop", "", [rule.unwrap()]),
        source,
        "terminator",
    );
}

#[test]
fn symbols() {
    #[rewrite]
    fn calls(op: Op) -> Value {
        match op {
            math::sin(x) => func::call([x], "missing"),
        }
    }
    breaks(&calls(), SINE, "does not reference a valid function");

    #[rewrite]
    fn erases(op: Op) -> Value {
        match op {
            func::func(..) if op.body(0).is_none() => erase(),
        }
    }
    let source = "func.func private @g()  func.func @f() { call @g() : () -> ()  return }";
    breaks(&erases(), source, "does not reference a valid function");
}

#[test]
fn an_attribute_that_its_dialect_refuses() {
    #[rewrite]
    fn rules(op: Op, f: &Builder) -> Value {
        match op {
            math::sin(x) => {
                let new = f.op("math.cos").operands(&[x]);
                new.attribute("linalg.unknown", f.unit_attribute())
                    .value(x.type_ref())
            }
        }
    }
    let loads_linalg = "func.func @g(%x: memref<f32>) { linalg.copy ins(%x : memref<f32>) outs(%x : memref<f32>) return }";
    breaks(
        &rules(),
        &format!("{SINE} {loads_linalg}"),
        "not supported by the linalg dialect",
    );
}

#[test]
fn arithmetic_that_is_changed_after_it_was_made() {
    #[rewrite]
    fn rules(op: Op, f: &Builder) -> Value {
        match op {
            math::sin(x) => {
                let index = f.index(0)?;
                let sum = f.emit(arith::addf(x, x))?;
                f.set_operand(sum.definition().unwrap(), 1, index)?;
                sum
            }
        }
    }
    let context = context();
    let mut module = Module::parse(&context, SINE).unwrap();
    let error = Pipeline::new().pass(rules).run(&mut module).unwrap_err();
    assert!(error.message().contains("it built invalid IR"), "{error}");
    module.verify().unwrap();
}

#[test]
fn only_changed_functions_are_verified_again() {
    let counter = r#"%c = "picky.counter"(%x) : (f32) -> f32"#;
    let function = |name, op| {
        format!(
            "func.func @{name}(%x: f32) -> f32 {{ {counter} %s = {op} %c : f32  return %s : f32 }}"
        )
    };
    let count = |source: String| {
        let context = context();
        let mut module = Module::parse(&context, &source).unwrap();
        VERIFIED.set(0);
        Pipeline::new().threads(false).run(&mut module).unwrap();
        let before = VERIFIED.replace(0);
        Pipeline::new()
            .threads(false)
            .pass(to_root)
            .run(&mut module)
            .unwrap();
        VERIFIED.get() - before
    };
    assert_eq!(count(function("f", "math.cos")), 0);
    let alone = count(function("f", "math.sin"));
    assert!(alone > 0);
    assert_eq!(
        count(function("f", "math.sin") + &function("g", "math.cos")),
        alone
    );
}
