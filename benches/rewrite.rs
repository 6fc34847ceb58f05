//! How long the demo tool's `simplify` takes, on the input and by the method of `ir_speed.sh`.
//!
//! `make bench-rewrite` runs both and prints the ratios.

#[path = "../examples/demo_opt.rs"]
#[allow(dead_code, reason = "only one rule set of the tool is timed")]
mod demo_opt;

use demo_opt::simplify;
use opsmith::dialects::{arith, math};
use opsmith::prelude::*;
use std::time::Instant;

/// Each has ten ops.
const LINKS: usize = 20_000;

/// Five rules for each `$number`. They share roots, and some their next op too, with `simplify`.
macro_rules! misses {
    ([$($inner:ident)*] $numbers:tt) => { [$(misses!($inner $numbers)),*] };
    ($inner:ident [$($number:tt)*]) => {{
        #[rewrite]
        fn misses(op: Op) -> Value {
            match op {
                $(
                    arith::addf(math::$inner(arith::constant($number)), x) => x,
                    arith::addf(arith::mulf(x, arith::constant($number)), math::$inner(_)) => x,
                    arith::subf(arith::constant($number), math::$inner(x)) => x,
                    arith::subf(x, arith::negf(arith::divf(math::$inner(_), arith::constant($number)))) => x,
                    math::exp(math::log(arith::addf(math::$inner(x), arith::constant($number)))) => x,
                )*
            }
        }
        misses()
    }};
}

fn input(links: usize) -> String {
    let of = "tensor<8xf32>";
    let mut lines = vec![format!("func.func @f(%a : {of}, %b : {of}) -> {of} {{")];
    let mut last = "%a".to_owned();
    for i in 0..links {
        let ops = [
            format!("%m{i} = arith.mulf {last}, %b"),
            format!("%s{i} = arith.addf %m{i}, %a"),
            format!("%l{i} = math.log %s{i}"),
            format!("%e{i} = math.exp %l{i}"),
            format!("%n{i} = arith.negf %e{i}"),
            format!("%d{i} = arith.subf %b, %n{i}"),
            format!("%t{i} = math.tanh %d{i}"),
            format!("%u{i} = arith.divf %t{i}, %b"),
            format!("%v{i} = arith.addf %u{i}, %a"),
            format!("%w{i} = math.sqrt %v{i}"),
        ];
        lines.extend(ops.map(|op| format!("{op} : {of}")));
        last = format!("%w{i}");
    }
    lines.push(format!("return {last} : {of}\n}}"));
    lines.join("\n")
}

fn time(label: &str, rules: &RuleSet, links: usize) -> Result<()> {
    let (context, text) = (Context::new(), input(links));
    let (mut best, mut left) = (f64::INFINITY, 0);
    for _ in 0..3 {
        let mut module = Module::parse(&context, &text)?;
        let start = Instant::now();
        rules.apply(&mut module)?;
        best = best.min(start.elapsed().as_secs_f64() * 1e3);
        left = module.read(|block| block.parent().map_or(0, |whole| whole.walk().len()));
    }
    println!("{label} {best:.1} ms, {left} ops left");
    Ok(())
}

fn main() -> Result<()> {
    let misses = misses!([sin cos tan sinh cosh erf absf ceil floor cbrt] [2 3 4 5 6 7 8 9 10 11]);
    let crowded = misses
        .into_iter()
        .fold(simplify(), |rules, more| more.and(rules));
    assert_eq!(crowded.rules().len(), simplify().rules().len() + 500);
    time("opsmith", &simplify(), LINKS)?;
    time("opsmith_more_rules", &crowded, LINKS)?;
    time("opsmith_more_ops", &simplify(), 10 * LINKS)
}
