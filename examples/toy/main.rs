//! A compiler for Toy, the language of MLIR's tutorial, with structs.
//!
//! `toy FILE.toy` runs a program, and `--emit STAGE` prints it at an earlier stage. With no file, it runs a sample.
#![forbid(unsafe_code)]

mod dialect;
mod generate;
mod lower;
mod shapes;
mod syntax;

use opsmith::ndarray::Array1;
use opsmith::prelude::*;
use std::process::ExitCode;

const STAGES: [&str; 7] = ["ast", "toy", "inlined", "shaped", "affine", "stock", "llvm"];
const SAMPLE: &str = include_str!("sample.toy");

const TO_LLVM: &str =
    "lower-affine, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts";

/// What the program in `text` prints, or its form at `stage`.
fn compile(text: &str, file: &str, stage: Option<&str>) -> Result<String> {
    let program = syntax::parse(text)
        .map_err(|syntax::Mistake(place, problem)| generate::error(file, place, problem))?;
    if stage == Some("ast") {
        return Ok(format!("{program:#?}\n"));
    }
    let context = Context::new();
    let mut module = generate::generate(&context, &program, file)?;
    for (name, steps) in [
        ("toy", Pipeline::new()),
        (
            "inlined",
            Pipeline::new()
                .stock("inline")
                .stock("symbol-dce")
                .stock("canonicalize"),
        ),
        (
            "shaped",
            Pipeline::new()
                .pass(shapes::infer_shapes)
                .stock("canonicalize")
                .stock("cse"),
        ),
        (
            "affine",
            Pipeline::new().pass(lower::toy_to_affine).stock("cse"),
        ),
    ] {
        steps.run(&mut module)?;
        if stage == Some(name) {
            return Ok(module.to_string());
        }
    }
    let shapes = lower::print_to_memory(&mut module)?;
    if stage == Some("llvm") {
        module.run_passes(TO_LLVM)?;
    }
    if stage.is_some() {
        return Ok(module.to_string());
    }
    let counts = Vec::from_iter(shapes.iter().map(|shape| shape.iter().product::<usize>()));
    let mut printed = Array1::<f64>::zeros(counts.iter().sum::<usize>());
    Program::compile(&module, &Target::host())?.call::<()>("main", &mut printed)?;
    let (mut numbers, mut lines) = (
        printed.iter().map(|number| format!("{number:.6}")),
        String::new(),
    );
    for (shape, count) in shapes.iter().zip(counts) {
        let tensor = Vec::from_iter(numbers.by_ref().take(count));
        lines.extend(
            tensor
                .chunks(*shape.last().unwrap_or(&1))
                .map(|row| row.join(" ") + "\n"),
        );
    }
    Ok(lines)
}

fn run(arguments: &[&str]) -> Result<String, Box<dyn std::error::Error>> {
    let (file, stage) = match *arguments {
        [] => return Ok(compile(SAMPLE, "sample.toy", None)?),
        [file] => (file, None),
        [file, "--emit", stage] | ["--emit", stage, file] if STAGES.contains(&stage) => {
            (file, Some(stage))
        }
        _ => return Err(format!("usage: toy FILE.toy [--emit {}]", STAGES.join("|")).into()),
    };
    let text =
        std::fs::read_to_string(file).map_err(|error| format!("cannot read {file}: {error}"))?;
    Ok(compile(text.trim_start_matches('\u{feff}'), file, stage)?)
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match run(&Vec::from_iter(arguments.iter().map(String::as_str))) {
        Ok(text) => print!("{text}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

#[cfg(test)]
mod tests;
