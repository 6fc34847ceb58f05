//! TTIR's passes keep the values of random graphs. These vary the shapes, and `corners` the numbers.

mod corners;
mod graph;
mod scalars;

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

#[test]
fn canonicalize_and_decomposition() {
    for (seed, passes) in [
        (7, "canonicalize"),
        (8, "ttir-to-ttir-decomposition,canonicalize"),
    ] {
        let graphs: String = (0..GRAPHS)
            .map(|each| graph::random(seed * GRAPHS + each, None))
            .collect();
        let context = crate::support::ttir_context();
        let pipeline = Pipeline::parse(passes, &ttir::passes()).unwrap();
        let module = Module::parse(&context, &graphs).unwrap();
        ValueCheck::new()
            .seed(seed)
            .trials(4)
            .run(&pipeline, &module)
            .unwrap();
    }
}

/// Only ops that are unused may go, and no new one may lack the attribute.
#[test]
fn ops_with_an_unknown_attribute_stay_as_they_are() {
    let shapes = (0..GRAPHS).map(|seed| graph::random(seed, None));
    let numbers = (0..10 * GRAPHS).map(|seed| scalars::Chain::random(seed, scalars::TYPES).text);
    let text = shapes.chain(numbers).collect::<String>();
    let text = text.replace("<{}>", "").replace(" : (", " {novel} : (");
    let context = crate::support::ttir_context();
    let mut module = Module::parse(&context, &text).unwrap();
    let names = |module: &Module| {
        let ops = module.read(|body| {
            Vec::from_iter(body.ops().flat_map(Op::walk).map(|op| op.name().to_owned()))
        });
        ops.into_iter()
            .filter(|name| name.starts_with("ttir."))
            .collect::<Vec<_>>()
    };
    let [first, ..] = ttir::passes();
    Pipeline::new().pass(first).run(&mut module).unwrap();
    let before = names(&module);
    assert_eq!(module.to_string().matches("{novel}").count(), before.len());
    ttir::normalization().run(&mut module).unwrap();
    assert_eq!(names(&module), before);
}
