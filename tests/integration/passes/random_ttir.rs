//! TTIR's passes 5 to 9 keep the values of random graphs.

mod graph;

use graph::Favourite;
use opsmith::dialects::ttir;
use opsmith::prelude::*;

const GRAPHS: u64 = 20;

/// Runs the passes that have `numbers`, in order, on the graphs of one seed.
fn keep_values(seed: u64, numbers: &[usize]) {
    let context = crate::support::ttir_context();
    let passes = numbers
        .iter()
        .map(|number| ttir::passes()[number - 2].clone());
    let pipeline = passes.fold(Pipeline::new(), Pipeline::pass);
    let favourite = |each: u64| match (numbers, each % 8) {
        ([7], _) | (_, 0) => Some(Favourite::Constants),
        ([9], _) | (_, 1) => Some(Favourite::Broadcasts),
        _ => None,
    };
    let graphs: Vec<_> = (0..GRAPHS)
        .map(|each| graph::random(seed * GRAPHS + each, favourite(each)))
        .collect();
    let check = |text: &str| {
        let module = Module::parse(&context, text).unwrap();
        let after = ValueCheck::new()
            .seed(seed)
            .trials(4)
            .run(&pipeline, &module);
        after.map(|after| (module, after))
    };
    let (mut before, after) = check(&graphs.concat()).unwrap_or_else(|error| {
        let culprit = graphs.iter().find(|text| check(text).is_err());
        panic!("{error}\n{}", culprit.map_or("", String::as_str))
    });
    // Each pass has the folds of pass 8, and must also show rules of its own.
    if numbers != [8] {
        Pipeline::new()
            .pass(ttir::passes()[8 - 2].clone())
            .run(&mut before)
            .unwrap();
    }
    let functions = |module: &Module| -> Vec<String> {
        let text = module.to_string();
        text.split("func.func").map(str::to_owned).collect()
    };
    let pairs = functions(&before).into_iter().zip(functions(&after));
    let changed = pairs.filter(|(before, after)| before != after).count();
    assert!(
        changed as u64 >= GRAPHS / 4,
        "only {changed} graphs changed"
    );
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
