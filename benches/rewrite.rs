//! How long the demo tool's `simplify` and a conversion take, on the inputs and by the method of `ir_speed.sh`.
//!
//! `make bench-rewrite` runs both and prints the ratios.

#[path = "../examples/demo_opt.rs"]
#[allow(dead_code, reason = "only one rule set of the tool is timed")]
mod demo_opt;

use demo_opt::simplify;
use opsmith::dialects::{arith, math};
use opsmith::prelude::*;
use opsmith_builder::ir::Verified;
use opsmith_builder::pass::Observer;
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

#[dialect(stock, import = "mlir/Dialect/Index/IR/IndexOps.td")]
mod index {}

#[rewrite]
fn lower(op: Op) -> Value {
    match op {
        index::add(a, b) => arith::addi(a, b),
        index::mul(a, b) => arith::muli(a, b),
        index::sub(a, b) => arith::subi(a, b),
        index::xor(a, b) => arith::xori(a, b),
    }
}

fn indices(count: usize) -> String {
    let mut lines = vec!["func.func @f(%a : index, %b : index) -> index {".to_owned()];
    let (mut last, mut before) = ("%a".to_owned(), "%b".to_owned());
    for (i, name) in (0..count).zip(["add", "mul", "sub", "xor"].iter().cycle()) {
        lines.push(format!("%v{i} = index.{name} {last}, {before}"));
        before = std::mem::replace(&mut last, format!("%v{i}"));
    }
    lines.push(format!("return {last} : index\n}}"));
    lines.join("\n")
}

struct Unwatched;

impl Observer<'_> for Unwatched {}

fn time<T>(label: &str, text: &str, work: impl Fn(&mut Module) -> Result<T>) -> Result<()> {
    time_from(label, text, |module| {
        let mut module = module.into_inner();
        work(&mut module)?;
        Ok(module)
    })
}

/// Times `work`, unless the command line names only other labels. As in a tool, the input has been verified.
fn time_from(label: &str, text: &str, work: impl Fn(Verified) -> Result<Module>) -> Result<()> {
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    if !chosen.is_empty() && chosen.iter().all(|it| it != label) {
        return Ok(());
    }
    let context = Context::new();
    let (mut best, mut left) = (f64::INFINITY, 0);
    for _ in 0..3 {
        let module = Verified::new(Module::parse(&context, text)?)?;
        let start = Instant::now();
        let module = work(module)?;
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
    let (rules, usual) = (simplify(), input(LINKS));
    time("opsmith", &usual, |module| rules.apply(module))?;
    time("opsmith_more_rules", &usual, |module| crowded.apply(module))?;
    time("opsmith_more_ops", &input(10 * LINKS), |module| {
        rules.apply(module)
    })?;
    let pass = Pipeline::new().pass(simplify);
    time_from("pass_opsmith", &usual, |module| {
        Ok(module.run(&pass, &mut Unwatched)?.into_inner())
    })?;
    let conversion = Conversion::new()
        .types_with(|f, of| Ok((of == f.index_type()).then_some(vec![f.integer_type(64)?])))
        .illegal("index")
        .legal("arith")
        .rules(lower());
    let convert = |module: &mut Module| module.edit(|f| conversion.apply_here(f));
    time("conversion_opsmith", &indices(10 * LINKS), convert)?;
    time(
        "conversion_opsmith_more_ops",
        &indices(100 * LINKS),
        convert,
    )
}
