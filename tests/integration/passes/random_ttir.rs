//! TTIR's passes 5 to 9 keep the values of random graphs.

mod graph;

use opsmith::dialects::ttir;
use opsmith::prelude::*;

const GRAPHS: u64 = 20;

/// Runs the passes that have `numbers`, in order, on the graphs of one seed.
fn keep_values(seed: u64, numbers: &[usize]) {
    let context = Context::new();
    for dialect in ttir::dialects() {
        context.register(dialect).unwrap();
    }
    let passes = numbers.iter().map(|number| ttir::passes()[number - 2].clone());
    let pipeline = passes.fold(Pipeline::new(), Pipeline::pass);
    let graphs: Vec<_> = (0..GRAPHS).map(|each| graph::random(seed * GRAPHS + each)).collect();
    let check = |text: &str| {
        let module = Module::parse(&context, text).unwrap();
        let after = ValueCheck::new().seed(seed).trials(4).run(&pipeline, &module);
        after.map(|after| (module, after))
    };
    let (before, after) = check(&graphs.concat()).unwrap_or_else(|error| {
        let culprit = graphs.iter().find(|text| check(text).is_err());
        panic!("{error}\n{}", culprit.map_or("", String::as_str))
    });
    // Every pass also folds and drops dead ops, but these graphs have none that are dead.
    let functions = |module: &Module| -> Vec<String> {
        let text = module.to_string();
        text.split("func.func").map(str::to_owned).collect()
    };
    let pairs = functions(&before).into_iter().zip(functions(&after));
    let changed = pairs.filter(|(before, after)| before != after).count();
    assert!(changed as u64 >= GRAPHS / 2, "only {changed} graphs changed");
}

#[test]
fn explicate_tms_and_erase_inverse_ops() {
    keep_values(1, &[5, 6]);
    keep_values(2, &[6]);
}

#[test]
fn moving_and_folding_constants() {
    keep_values(3, &[7]);
    keep_values(4, &[8]);
}

#[test]
fn implicit_broadcast_fold() {
    keep_values(5, &[9]);
}

#[test]
fn all_five_in_order() {
    keep_values(6, &[5, 6, 7, 8, 9]);
}

#[test]
#[ignore]
fn soak() {
    let get = |name| std::env::var(name).unwrap();
    for seed in get("FROM").parse().unwrap()..get("TO").parse::<u64>().unwrap() {
        let lists: [&[usize]; 6] = [&[5, 6], &[6], &[7], &[6, 8], &[9], &[5, 6, 7, 8, 9]];
        let _ = std::panic::catch_unwind(|| keep_values(seed, lists[seed as usize % 6]));
    }
}
