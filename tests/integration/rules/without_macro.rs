//! Rule sets that are put together at run time do what those of `#[rewrite]` do.

use super::{function, keeps, rewrites};
use opsmith::dialects::{arith, linalg, math, memref};
use opsmith::prelude::*;
use opsmith::rewrite::{LeftSide, Rule, Strategy};
use opsmith::{ErrorKind, Operand};

const ANY: LeftSide = LeftSide::ANY;
const FLOATS: &str = "(%a: f32, %b: f32) -> f32";

#[rewrite]
fn written(op: Op) -> Value {
    match op {
        arith::addf(product @ arith::mulf(a, b), c) if product.has_one_use() => math::fma(a, b, c),
        arith::subf(a, arith::negf(b)) => arith::addf(a, b),
        math::exp(math::log(x)) => x,
        linalg::add(linalg::negf(a), b) => linalg::sub(b, a),
    }
}

fn built() -> Result<RuleSet> {
    let fuse = LeftSide::op::<arith::addf>([LeftSide::op::<arith::mulf>([ANY; 2]), ANY]);
    let add = LeftSide::op::<arith::subf>([ANY, LeftSide::op::<arith::negf>([ANY])]);
    let cancel = LeftSide::named("math.exp", [LeftSide::named("math.log", [ANY])]);
    let subtract = LeftSide::op::<linalg::add>([LeftSide::op::<linalg::negf>([ANY]), ANY]);
    let rules = [
        Rule::new("fuse", fuse, |_, _, [product, a, b, c]| {
            if !product.has_one_use() {
                return decline();
            }
            Ok(math::fma(a, b, c).into())
        })?,
        Rule::new("add", add, |_, _, [a, _, b]| Ok(arith::addf(a, b).into()))?,
        Rule::new("cancel", cancel, |_, _, [_, x]| Ok(x.into()))?,
        Rule::new("subtract", subtract, |_, _, [_, a, b]| {
            Ok(Operand::deferred(linalg::sub(b, a)))
        })?,
    ];
    Ok(RuleSet::new("built", "", rules))
}

#[test]
fn a_built_set_gives_the_same_module_and_counts_as_the_macro() -> Result<()> {
    let context = Context::new();
    // The first sum has two products, of which only the second has no other use.
    let body = "%shared = arith.mulf %a, %a : f32  %own = arith.mulf %a, %b : f32
        %0 = arith.addf %shared, %own : f32  %1 = arith.negf %0 : f32  %2 = arith.subf %shared, %1 : f32
        %3 = math.log %2 : f32  %4 = math.exp %3 : f32  %5 = math.exp %4 : f32  return %5 : f32";
    let mut original = function(&context, FLOATS, body);
    let inputs = [tensor::<f32>([4]), tensor::<f32>([4])];
    original.func("g", inputs, |f, [x, y]| {
        Ok([f.emit(linalg::add(y, linalg::negf(x)))?])
    })?;
    for strategy in [Strategy::Sweep, Strategy::TopDown, Strategy::BottomUp] {
        let [expected, found] = [written(), built()?].map(|rules| {
            let mut module = original.clone();
            let report = rules.strategy(strategy).apply(&mut module).unwrap();
            let counts: Vec<_> = report.fired.iter().map(|(_, count)| *count).collect();
            (module.to_string(), counts)
        });
        assert_eq!(found, expected, "{strategy:?}");
        assert_eq!(found.1, [1; 4], "{strategy:?}");
    }
    Ok(())
}

#[test]
fn a_greater_benefit_wins_also_across_joined_sets() -> Result<()> {
    let scale = |factor: f32| {
        let sine = LeftSide::op::<math::sin>([ANY]);
        Rule::new("scale", sine, move |_, _, [x]| {
            Ok(arith::mulf(x, factor).into())
        })
    };
    let set = |rule| RuleSet::new("scale", "", [rule]);
    for (rules, factor) in [
        (RuleSet::new("scale", "", [scale(2.0)?, scale(3.0)?]), "2.0"),
        (
            RuleSet::new("scale", "", [scale(2.0)?, scale(3.0)?.benefit(2)]),
            "3.0",
        ),
        (set(scale(2.0)?.benefit(0)).and(set(scale(3.0)?)), "3.0"),
    ] {
        let after = format!(
            "%c = arith.constant {factor} : f32  %r = arith.mulf %a, %c : f32  return %r : f32"
        );
        rewrites(
            rules,
            FLOATS,
            "%r = math.sin %a : f32  return %r : f32",
            &after,
        );
    }
    Ok(())
}

#[test]
fn an_op_with_effects_matches_only_as_a_root_that_is_named() -> Result<()> {
    let signature = "(%m: memref<f32>, %a: f32)";
    let store = "memref.store %a, %m[] : memref<f32>  return";
    let erasing = |left| -> Result<RuleSet> {
        let rule = Rule::new("erase", left, |_, op, []| {
            Ok(Operand::deferred((!op.is_terminator()).then(erase)))
        })?;
        Ok(RuleSet::new("erase", "", [rule]))
    };
    rewrites(
        erasing(LeftSide::op::<memref::store>([]))?,
        signature,
        store,
        "return",
    );
    rewrites(
        erasing(LeftSide::named("memref.store", []))?,
        signature,
        store,
        "return",
    );
    keeps(erasing(ANY)?, signature, store);

    let left = LeftSide::named("math.sin", [LeftSide::named("memref.load", [])]);
    let rule = Rule::new("skip", left, |_, _, [x]| Ok(x.into()))?;
    let body = "%x = memref.load %m[] : memref<f32>  %y = math.sin %x : f32  return %y : f32";
    keeps(
        RuleSet::new("skip", "", [rule]),
        "(%m: memref<f32>) -> f32",
        body,
    );
    Ok(())
}

#[test]
fn a_built_rule_has_a_name_a_place_and_reasons() -> Result<()> {
    let context = Context::new();
    let module = function(
        &context,
        FLOATS,
        "%r = arith.subf %a, %b : f32  return %r : f32",
    );
    let why = built()?.explain(&module, |op| op.is::<arith::subf>());
    let text = why[1].to_string();
    assert!(
        text.contains(&format!("`add` of `built` ({}:", file!())),
        "{text}"
    );
    assert!(
        text.ends_with("an operand is from another op, or from one with effects"),
        "{text}"
    );
    Ok(())
}

#[test]
fn a_right_side_must_take_each_matched_value() {
    let left = LeftSide::op::<arith::addf>([ANY; 2]);
    let error = Rule::new("short", left, |_, _, [x]| Ok(x.into())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Declaration);
    assert_eq!(
        error.message(),
        "the rule `short` matches 2 value(s), but its right side takes 1"
    );
}
