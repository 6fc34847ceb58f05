//! Random chains of generics give the same when fused as in plain loops.

mod generator;
mod text;

use super::vector_targets;
use fastrand::Rng;
use opsmith::half::{bf16, f16};
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Argument, Error, Native, Output};

/// Ops on memrefs write in place, and reuse their memory.
const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
    function-boundary-type-conversion=identity-layout-map}";

fn agree_on<T: Native + PartialEq>(seed: u64, element: &'static str, draw: fn(&mut Rng) -> T) {
    let (context, targets, mut random) = (Context::new(), vector_targets(), Rng::with_seed(seed));
    let (text, arguments) = generator::random_function(seed, element);
    let fail = |error: Error| -> ! { panic!("seed {seed}: {error}\n{text}") };
    let mut module = Module::parse(&context, &text).unwrap_or_else(|error| fail(error));
    let array = |tensor: &text::Tensor| {
        let shape = Vec::from_iter(tensor.shape.iter().map(|(size, _)| *size));
        ArrayD::from_shape_simple_fn(shape, || draw(&mut random))
    };
    let arrays: Vec<_> = arguments.iter().map(array).collect();
    let run = |module: &Module, target: &Target| {
        let mut arrays = arrays.clone();
        let arguments = Vec::from_iter(arrays.iter_mut().map(Argument::from));
        let results: Vec<Output> = Program::compile(module, target)?.call("main", arguments)?;
        results
            .into_iter()
            .map(Output::into_array)
            .collect::<Result<Vec<ArrayD<T>>>>()
    };
    let expected = run(&module, &Target::host().plain_loops()).unwrap_or_else(|error| fail(error));
    if seed % 5 == 4 {
        module
            .run_passes(BUFFERIZE)
            .unwrap_or_else(|error| fail(error));
    }
    let found = run(&module, &targets[seed as usize / 3 % targets.len()])
        .unwrap_or_else(|error| fail(error));
    assert!(found == expected, "seed {seed}:\n{text}");
}

fn agree(seed: u64) {
    match seed % 7 {
        0 => agree_on(seed, "i32", |random| random.i32(..)),
        1 => agree_on(seed, "f32", |random| f32::from(random.u8(..8))),
        2 => agree_on(seed, "i8", |random| random.i8(..)),
        3 => agree_on(seed, "f64", |random| f64::from(random.u8(..8))),
        4 => agree_on(seed, "i1", Rng::bool),
        5 => agree_on(seed, "f16", |random| f16::from(random.u8(..8))),
        _ => agree_on(seed, "bf16", |random| bf16::from(random.u8(..8))),
    }
}

#[test]
fn fused_chains_match_plain_loops() {
    (0..30).for_each(agree);
}

#[test]
#[ignore = "it takes minutes; run it with `--release`"]
fn many_more_chains_match_plain_loops() {
    (30..3000).for_each(agree);
}
