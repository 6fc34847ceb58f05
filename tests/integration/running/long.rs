//! Functions that are long enough to be cut into parts, and compiled on several threads.

use super::Paths;
use opsmith::ndarray::{Array1, Array2};
use opsmith::{Argument, Context, Module, Object, Output, Target};

const STEPS: usize = 120;
const WIDTH: usize = 5;

/// Each step reads a divisor of its own, adds an early result, and notes a sum in a row of `%log`.
fn source() -> String {
    let (row, log) = (
        format!("tensor<{WIDTH}xi32>"),
        format!("memref<{STEPS}x1xi32>"),
    );
    let divisors: String = (0..STEPS)
        .map(|step| format!(", %d{step}: {row}"))
        .collect();
    let step = |step: usize| {
        let (next, early, factor) = (step + 1, step / 2, 2 + step % 17);
        format!(
            "%k{step} = arith.constant dense<{factor}> : {row}
            %p{step} = arith.muli %x{step}, %k{step} : {row}
            %q{step} = arith.divsi %p{step}, %d{step} : {row}
            %x{next} = arith.addi %q{step}, %x{early} : {row}
            %s{step} = linalg.reduce {{arith.addi}} ins(%x{next} : {row}) outs(%zero : tensor<i32>) dimensions = [0]
            %e{step} = tensor.extract %s{step}[] : tensor<i32>
            %i{step} = arith.constant {step} : index
            memref.store %e{step}, %log[%i{step}, %first] : {log}\n"
        )
    };
    format!(
        "func.func @f(%log: {log}, %x0: {row}{divisors}) -> ({row}, {row}) {{
            %zero = arith.constant dense<0> : tensor<i32>
            %first = arith.constant 0 : index
            {}return %x{STEPS}, %x1 : {row}, {row}
        }}",
        (0..STEPS).map(step).collect::<String>()
    )
}

#[test]
fn values_effects_and_failures_pass_between_the_parts() {
    let source = source();
    let paths = Paths::new(&source);
    let divisor = |step| Array1::from_shape_fn(WIDTH, |lane| (3 + (step + lane) % 19) as i32);
    let mut divisors: Vec<_> = (0..STEPS).map(divisor).collect();
    let mut rows = vec![Array1::from_shape_fn(WIDTH, |lane| {
        lane as i32 * 1000 - 1999
    })];
    for step in 0..STEPS {
        rows.push(Array1::from_shape_fn(WIDTH, |lane| {
            let product = rows[step][lane].wrapping_mul(2 + step as i32 % 17);
            (product / divisors[step][lane]).wrapping_add(rows[step / 2][lane])
        }));
    }
    let sums = Vec::from_iter(
        rows[1..]
            .iter()
            .map(|row| row.fold(0, |sum: i32, &x| sum.wrapping_add(x))),
    );

    for failing in [None, Some(0), Some(STEPS * 2 / 3)] {
        if let Some(step) = failing {
            divisors = (0..STEPS).map(divisor).collect();
            divisors[step][1] = 0;
        }
        for program in &paths.0 {
            let mut log = Array2::<i32>::zeros((STEPS, 1));
            let mut arguments = vec![Argument::from(&mut log), (&rows[0]).into()];
            arguments.extend(divisors.iter().map(Argument::from));
            let outcome = program.call::<Vec<Output>>("f", arguments);
            let done = failing.unwrap_or(STEPS);
            let expected = [&sums[..done], &vec![0; STEPS - done]].concat();
            assert_eq!(log.as_slice().unwrap(), expected);
            match failing {
                None => {
                    let results = outcome
                        .unwrap()
                        .into_iter()
                        .map(|result| result.into_array().unwrap());
                    assert_eq!(
                        Vec::<Array1<i32>>::from_iter(results),
                        [rows[STEPS].clone(), rows[1].clone()]
                    );
                }
                Some(step) => {
                    let line = outcome.unwrap_err().place().unwrap().line as usize;
                    assert!(
                        source
                            .lines()
                            .nth(line - 1)
                            .unwrap()
                            .contains(&format!("%q{step} ="))
                    );
                }
            }
        }
    }
}

#[test]
fn such_a_function_is_cut() -> opsmith::Result<()> {
    let context = Context::new();
    let object = Object::compile(
        &Module::parse(&context, &source())?,
        &Target::host(),
        "long",
    )?;
    let symbol = b"opsmith_part_1";
    assert!(
        object
            .bytes()
            .windows(symbol.len())
            .any(|bytes| bytes == symbol)
    );
    Ok(())
}
