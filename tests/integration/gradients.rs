//! Gradients agree with finite differences of the compiled function, and with PyTorch at kinks and ties.

mod corners;
mod formulas;
mod growth;
mod interface;
mod marks;
mod products;
mod programs;
mod scalars;

use crate::support::both_paths;
use fastrand::Rng;
use opsmith::dialects::{nn, tm_tensor};
use opsmith::gradient::Differentiation;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Argument, Output};

/// An argument of a function.
#[derive(Clone, Debug)]
pub enum Data {
    Floats(ArrayD<f64>),
    Integers(ArrayD<i64>),
}

pub fn random(source: &mut Rng, shape: &[usize]) -> ArrayD<f64> {
    ArrayD::from_shape_simple_fn(shape, || source.f64() * 2.0 - 1.0)
}

fn context() -> Context {
    let context = Context::new();
    context.register(nn::dialect()).unwrap();
    context.register(tm_tensor::dialect()).unwrap();
    context
}

/// The float results of a call.
#[track_caller]
fn call(program: &Program, name: &str, inputs: &[Data]) -> Vec<ArrayD<f64>> {
    let arguments = Vec::from_iter(inputs.iter().map(|input| match input {
        Data::Floats(array) => Argument::from(array),
        Data::Integers(array) => Argument::from(array),
    }));
    let results: Vec<Output> = program.call(name, arguments).unwrap();
    results
        .into_iter()
        .filter_map(|result| result.into_array().ok())
        .collect()
}

fn dot(left: &[ArrayD<f64>], right: &[ArrayD<f64>]) -> f64 {
    left.iter().zip(right).map(|(a, b)| (a * b).sum()).sum()
}

/// Compares the gradients of `@f`, and those of its `@f_vjp`, with differences along a random direction for each argument.
pub fn compare(module: &Module, inputs: &[Data], source: &mut Rng) -> Result<(), String> {
    let mut module = module.clone();
    for name in ["f", "f_vjp"] {
        Differentiation::new()
            .functions([name])
            .apply(&mut module)
            .map_err(|error| error.to_string())?;
    }
    let ([plain, fast], mut inputs) = (both_paths(&module), inputs.to_vec());
    for name in ["f", "f_vjp"] {
        let results = call(&plain, name, &inputs);
        let cotangents = Vec::from_iter(results.iter().map(|it| random(source, it.shape())));
        let all = Vec::from_iter(
            inputs
                .iter()
                .cloned()
                .chain(cotangents.iter().cloned().map(Data::Floats)),
        );
        let found = [&plain, &fast].map(|program| call(program, &format!("{name}_vjp"), &all));
        let floats = inputs
            .iter()
            .enumerate()
            .filter_map(|(position, input)| match input {
                Data::Floats(array) => Some((position, array)),
                Data::Integers(_) => None,
            });
        let size = 1.0 + results.iter().flatten().map(|it| it.abs()).sum::<f64>();
        for (number, (position, array)) in floats.enumerate() {
            let direction = random(source, array.shape());
            let at = |step: f64| {
                let mut moved = inputs.clone();
                moved[position] = Data::Floats(array + &(&direction * step));
                dot(&call(&plain, name, &moved), &cotangents)
            };
            let expected = (at(1e-6) - at(-1e-6)) / 2e-6;
            for all in &found {
                let slope = (&all[results.len() + number] * &direction).sum();
                let drift = (dot(all, &cotangents) - dot(&results, &cotangents)).abs();
                let is_right = (slope - expected).abs() <= 1e-5 * expected.abs() + 1e-7 * size
                    && drift <= 1e-9 * size;
                if expected.is_finite() && !is_right {
                    return Err(format!(
                        "`{name}`, argument {position}: {slope}, not {expected}"
                    ));
                }
            }
        }
        inputs = all;
    }
    Ok(())
}

/// [`compare`], for the text of a function whose arguments have `shapes`.
#[track_caller]
fn check(text: &str, shapes: &[&[usize]]) {
    let (context, mut source) = (context(), Rng::with_seed(0));
    let inputs = Vec::from_iter(
        shapes
            .iter()
            .map(|shape| Data::Floats(random(&mut source, shape))),
    );
    if let Err(problem) = compare(
        &Module::parse(&context, text).unwrap(),
        &inputs,
        &mut source,
    ) {
        panic!("{problem}\n{text}");
    }
}
