//! Models that torch-mlir exported, against PyTorch's results.

use crate::dialects::{context, generic_text};
use crate::support::{corpus, stock};
use ndarray_npy::read_npy;
use opsmith::dialects::tm_tensor;
use opsmith::model::Element;
use opsmith::ndarray::{ArrayD, IxDyn};
use opsmith::prelude::*;
use opsmith::{Argument, Native, Output};
use std::fs;
use std::path::{Path, PathBuf};

/// The folders of the cases that have a `tm_tensor` op.
fn cases() -> Vec<PathBuf> {
    let Some(folder) = corpus("torch") else {
        return Vec::new();
    };
    let all = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases: Vec<_> = all
        .filter(|case| case.join("model.generic.mlir").exists())
        .collect();
    assert!(cases.len() >= 13);
    cases
}

#[test]
fn both_syntaxes_are_printed_as_they_came() -> Result<()> {
    let context = context(tm_tensor::dialect());
    let lines = |text: &str| -> Vec<String> {
        text.lines()
            .filter(|line| line.contains("tm_tensor.") || line.contains("} -> "))
            .map(Into::into)
            .collect()
    };
    for case in cases() {
        let [custom, generic] = ["model.mlir", "model.generic.mlir"]
            .map(|file| fs::read_to_string(case.join(file)).unwrap());
        for source in [&custom, &generic] {
            // A context renames a resource that it has seen before.
            let context = super::context(tm_tensor::dialect());
            let module = Module::parse(&context, source)?;
            assert_eq!(lines(&module.to_string()), lines(&custom), "{case:?}");
            assert_eq!(lines(&generic_text(&module)), lines(&generic), "{case:?}");
        }
        let mut module = Module::parse(&context, &custom)?;
        opsmith::dialect::lower_to_linalg(&mut module)?;
        let lowered = stock("mlir-opt", &[], &module.to_string());
        assert!(!lowered.contains("scf."), "{case:?}");
    }
    Ok(())
}

trait Input {
    fn argument(&self) -> Argument<'_>;
}

impl<T: Native> Input for ArrayD<T> {
    fn argument(&self) -> Argument<'_> {
        self.into()
    }
}

/// The floats of a file. NumPy's halves are read by hand, since `ndarray-npy` lacks them.
fn floats(path: &Path, shape: &[usize]) -> ArrayD<f32> {
    read_npy(path).unwrap_or_else(|_| {
        let bytes = fs::read(path).unwrap();
        let data = &bytes[bytes.len() - 2 * shape.iter().product::<usize>()..];
        let halves = data
            .as_chunks()
            .0
            .iter()
            .map(|&pair| f16::from_le_bytes(pair).to_f32());
        ArrayD::from_shape_vec(shape, halves.collect()).unwrap()
    })
}

fn input(path: &Path, of: &Type) -> Box<dyn Input> {
    let shape: Vec<_> = of.shape.iter().flatten().copied().collect();
    match of.element {
        Element::Bool => Box::new(read_npy::<_, ArrayD<bool>>(path).unwrap()),
        Element::I64 => Box::new(read_npy::<_, ArrayD<i64>>(path).unwrap()),
        Element::F16 => Box::new(floats(path, &shape).mapv(f16::from_f32)),
        Element::BF16 => Box::new(floats(path, &shape).mapv(bf16::from_f32)),
        _ => Box::new(floats(path, &shape)),
    }
}

fn matches_pytorch(is_chosen: fn(&str) -> bool) -> Result<()> {
    for case in cases()
        .into_iter()
        .filter(|case| is_chosen(case.file_name().unwrap().to_str().unwrap()))
    {
        let context = context(tm_tensor::dialect());
        let module = Module::parse(
            &context,
            &fs::read_to_string(case.join("model.mlir")).unwrap(),
        )?;
        let program = Program::compile(&module, &Target::host())?;
        let parameters = program
            .signatures()
            .next()
            .unwrap()
            .arguments
            .iter()
            .enumerate();
        let inputs: Vec<_> = parameters
            .map(|(position, parameter)| {
                input(
                    &case.join(format!("input{position}.npy")),
                    &parameter.r#type,
                )
            })
            .collect();
        let output: Output = program.call(
            "main",
            inputs
                .iter()
                .map(|input| input.argument())
                .collect::<Vec<_>>(),
        )?;
        let expected = floats(&case.join("expected0.npy"), output.shape());
        let largest = expected.fold(0f32, |largest, each| largest.max(each.abs()));
        let two_units = |epsilon: f32| 2.0 * epsilon * largest.log2().floor().exp2();
        let (found, tolerance) = match output.element() {
            Element::F16 => (
                output.into_array::<f16, IxDyn>()?.mapv(f32::from),
                two_units(f16::EPSILON.into()),
            ),
            Element::BF16 => (
                output.into_array::<bf16, IxDyn>()?.mapv(f32::from),
                two_units(bf16::EPSILON.into()),
            ),
            _ => (output.into_array()?, 1e-4),
        };
        assert_eq!(found.shape(), expected.shape());
        let wrong = (found - expected)
            .into_iter()
            .find(|error| error.is_nan() || error.abs() > tolerance);
        assert_eq!(wrong, None, "{case:?}");
    }
    Ok(())
}

#[test]
fn attention_matches_pytorch() -> Result<()> {
    matches_pytorch(|name| name.starts_with("sdpa"))
}

#[test]
fn whole_models_match_pytorch() -> Result<()> {
    matches_pytorch(|name| !name.starts_with("sdpa"))
}
