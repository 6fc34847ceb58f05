//! The example `poly` passes the tests of the tutorial that it follows, and computes what Rust does.

#[path = "../../../examples/poly.rs"]
#[allow(dead_code, reason = "the tests give its tool the arguments")]
mod example;

use crate::support::{corpus, stock_tool};
use opsmith::ndarray::Array1;
use opsmith::prelude::*;
use std::process::{Command, ExitCode};

#[test]
fn the_tutorial_passes_by_its_own_run_lines() {
    let Some(folder) = corpus("tutorial") else {
        return;
    };
    // The test program stands in for the tool, with the arguments on the lines of a variable.
    if let Ok(arguments) = std::env::var("POLY_ARGUMENTS") {
        let status = example::tool().main_with(arguments.lines());
        std::process::exit((status != ExitCode::SUCCESS).into());
    }
    let tool = r#"tutorial-opt() { POLY_ARGUMENTS=$(printf '%s
' "$@") "$TESTS" --nocapture the_tutorial_passes; }"#;
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files =
        Vec::from_iter(files.filter(|path| path.extension().is_some_and(|it| it == "mlir")));
    assert!(!files.is_empty());
    for file in files {
        let (text, scratch) = (
            std::fs::read_to_string(&file).unwrap(),
            tempfile::NamedTempFile::new().unwrap(),
        );
        for line in text.lines().filter_map(|line| line.strip_prefix("// RUN:")) {
            let script = line.replace("FileCheck", "\"$0\"");
            let script = script.replace("%s", "\"$1\"").replace("%t", "\"$2\"");
            let mut command = Command::new("bash");
            command
                .args(["-o", "pipefail", "-c", &format!("{tool}; {script}")])
                .arg(stock_tool("FileCheck"))
                .arg(&file)
                .arg(scratch.path());
            let output = command
                .env("TESTS", std::env::current_exe().unwrap())
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{file:?}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

const TERMS: usize = 5;

#[test]
fn lowered_and_folded_programs_give_what_rust_gives() {
    let (context, of) = (Context::new(), format!("!poly.poly<{TERMS}>"));
    context.register(example::poly::dialect()).unwrap();
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [input, long] =
            [3, 7].map(|length| Vec::from_iter((0..length).map(|_| random.i32(..))));
        let reduced = |list: &[i32]| {
            std::array::from_fn(|at| {
                list.iter()
                    .skip(at)
                    .step_by(TERMS)
                    .fold(0, |a: i32, &b| a.wrapping_add(b))
            })
        };
        let mut values: Vec<[i32; TERMS]> = vec![reduced(&input), reduced(&long)];
        let mut body = format!(
            "%v0 = poly.from_tensor %t : tensor<3xi32> -> {of}\n%v1 = poly.constant dense<{long:?}> : tensor<7xi32> : {of}\n"
        );
        for next in 2..9 {
            let ([a, b], name) = (
                [random.usize(..next), next - 1],
                random.choice(["add", "sub", "mul"]).unwrap(),
            );
            body += &format!("%v{next} = poly.{name} %v{a}, %v{b} : {of}\n");
            let (a, b) = (values[a], values[b]);
            values.push(std::array::from_fn(|at| match name {
                "add" => a[at].wrapping_add(b[at]),
                "sub" => a[at].wrapping_sub(b[at]),
                _ => (0..TERMS).fold(0, |sum: i32, i| {
                    sum.wrapping_add(a[i].wrapping_mul(b[(TERMS + at - i) % TERMS]))
                }),
            }));
        }
        let text = format!(
            "func.func @f(%t: tensor<3xi32>, %x: i32) -> i32 {{ {body} %y = poly.eval %v8, %x : ({of}, i32) -> i32\nreturn %y : i32 }}"
        );
        let expected = (0..).zip(values[8]).fold(0, |sum: i32, (power, it)| {
            sum.wrapping_add(it.wrapping_mul(3_i32.pow(power)))
        });
        for first in [Pipeline::new(), Pipeline::new().stock("canonicalize")] {
            let mut module = Module::parse(&context, &text).unwrap();
            first
                .pass(example::poly_to_standard)
                .run(&mut module)
                .unwrap();
            let program = Program::compile(&module, &Target::host()).unwrap();
            assert_eq!(
                program
                    .call::<i32>("f", (&Array1::from(input.clone()), 3))
                    .unwrap(),
                expected,
                "{text}"
            );
        }
    }
}
