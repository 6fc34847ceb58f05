//! The passes keep every bit of the results for each pair of corner values, but for which NaN it is.

use super::scalars::{CORNERS, Chain, SIDE, TYPES, Tensor};
use opsmith::Argument;
use opsmith::dialects::ttir;
use opsmith::ndarray::{Array2, ArrayD};
use opsmith::prelude::*;
use std::ops::Range;

/// `@runSEED`, which calls a chain and has only `f64` tensors. `i1` has become `bit` in the chain.
fn caller(seed: u64, chain: &Chain, bit: &str) -> String {
    let passed = |x: &Tensor| x.type_with(if x.element == "i1" { bit } else { x.element });
    let cast = |to: &str, from: &str, [source, target]: [&str; 2]| {
        format!("%{to} = \"ttir.typecast\"(%{from}) : ({source}) -> {target}\n")
    };
    let [wide, result] = [&chain.arguments[0], &chain.result].map(|x| x.type_with("f64"));
    let mut body = String::new();
    for (name, x) in ["x", "y"].into_iter().zip(&chain.arguments) {
        let (own, narrow) = (x.type_with(x.element), format!("{name}1"));
        body += &cast(&narrow, name, [&wide, &own]);
        body += &cast(&format!("{name}2"), &narrow, [&own, &passed(x)]);
    }
    let ([first, second], given) = (
        chain.arguments.each_ref().map(passed),
        passed(&chain.result),
    );
    body += &format!("%z = call @chain{seed}(%x2, %y2) : ({first}, {second}) -> {given}\n");
    body += &cast("wide", "z", [&given, &result]);
    format!(
        "func.func @run{seed}(%x: {wide}, %y: {wide}) -> {result} {{\n{body}return %wide : {result}\n}}\n"
    )
}

fn results(module: &Module, chains: &[(u64, Chain)], bit: &str) -> Vec<ArrayD<f64>> {
    let callers: String = chains
        .iter()
        .map(|(seed, chain)| caller(*seed, chain, bit))
        .collect();
    let text = module.to_string();
    let text = format!("{}{callers}}}", text.trim_end().strip_suffix('}').unwrap());
    let context = crate::support::ttir_context();
    let whole = Module::parse(&context, &text).unwrap();
    let program = Program::compile(&whole, &Target::host().plain_loops()).unwrap();
    let rows = Array2::from_shape_fn((SIDE, SIDE), |(row, _)| CORNERS[row]);
    let columns = Array2::from_shape_fn((SIDE, SIDE), |(_, column)| CORNERS[column]);
    let run = |(seed, _): &(u64, Chain)| {
        let arguments = Vec::from([&rows, &columns].map(Argument::from));
        program.call(&format!("run{seed}"), arguments).unwrap()
    };
    chains.iter().map(run).collect()
}

fn agree(chain: &Chain, before: f64, after: f64) -> bool {
    let tolerance = match chain.result.element {
        "f64" => 1e-14,
        "f32" => 1e-6,
        _ => 1e-2,
    };
    before.to_bits() == after.to_bits()
        || before.is_nan() && after.is_nan()
        || chain.is_rounded && (after / before - 1.0).abs() < tolerance
}

fn keep_values(seeds: Range<u64>, types: &[&'static str], pipelines: &[&str]) {
    let chains = Vec::from_iter(seeds.map(|seed| (seed, Chain::random(seed, types))));
    let text: String = chains
        .iter()
        .map(|(_, chain)| chain.text.as_str())
        .collect();
    let context = crate::support::ttir_context();
    let module = Module::parse(&context, &text).unwrap();
    let (expected, mut faults) = (results(&module, &chains, "i1"), Vec::new());
    for passes in pipelines {
        let mut changed = module.clone();
        let pipeline = Pipeline::parse(passes, &ttir::passes()).unwrap();
        pipeline.run(&mut changed).unwrap();
        assert_ne!(changed.to_string(), module.to_string());
        let bit = if passes.contains("normalization") {
            "bf16"
        } else {
            "i1"
        };
        let pairs = expected.iter().zip(results(&changed, &chains, bit));
        for ((_, chain), (before, after)) in chains.iter().zip(pairs) {
            let mut numbers = before.iter().zip(&after).enumerate();
            if let Some((at, (old, new))) =
                numbers.find(|(_, (old, new))| !agree(chain, **old, **new))
            {
                faults.push(format!(
                    "{passes}: element {at} is {new}, not {old}\n{}",
                    chain.text
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.concat());
}

#[test]
fn folds_alignment_and_decomposition() {
    let pipelines = [
        "canonicalize",
        "ttir-predicate-type-alignment,ttir-to-ttir-decomposition",
        "ttir-to-ttir-decomposition{config=cpu-fallback},ttir-explicate-tms,ttir-implicit-broadcast-fold",
    ];
    keep_values(0..120, TYPES, &pipelines);
}

/// The other types lose range or precision in this pass, as they are meant to.
#[test]
fn booleans_keep_their_values_as_floats() {
    keep_values(
        0..60,
        &["i1", "i1", "f32", "bf16"],
        &["ttir-element-type-normalization"],
    );
}
