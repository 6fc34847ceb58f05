//! Complex functions against NumPy, at tiny, huge, zero and infinite arguments.

use super::Paths;
use opsmith::num_complex::Complex;
use opsmith::prelude::*;
use opsmith::{Argument, Native, Results};
use std::collections::BTreeSet;

fn rows() -> Vec<(&'static str, Vec<f64>)> {
    let row = |line: &'static str| {
        let (name, numbers) = line.split_once(' ').unwrap();
        let numbers = numbers.split(' ').map(|number| number.parse().unwrap());
        (name, numbers.collect())
    };
    include_str!("complex.txt")
        .lines()
        .skip(1)
        .map(row)
        .collect()
}

/// Each part must be right by itself, however small it is beside the other.
fn check<T: Copy + Into<f64>>(round: fn(f64) -> T, tolerance: f64)
where
    Complex<T>: Native + Results + Into<Argument<'static>>,
{
    let (rows, of) = (rows(), Complex::<T>::ELEMENT.mlir_name());
    let functions: BTreeSet<_> = rows.iter().map(|(name, row)| (name, row.len())).collect();
    let define = |(name, length)| {
        let operands = if length == 4 { "%x" } else { "%x, %y" };
        format!(
            "func.func @{name}(%x: {of}, %y: {of}) -> {of} {{
              %z = complex.{name} {operands} : {of}
              return %z : {of}
            }}"
        )
    };
    let text: String = functions.into_iter().map(define).collect();
    for program in Paths::new(&text).0 {
        for (name, row) in &rows {
            let at = |first: usize| Complex::new(round(row[first]), round(row[first + 1]));
            let (found, expected) = (program.call(name, (at(0), at(2))), at(row.len() - 2));
            let found: Complex<T> = found.unwrap();
            for pair in [[found.re, expected.re], [found.im, expected.im]] {
                let [found, expected]: [f64; 2] = pair.map(Into::into);
                let is_right = match expected.is_finite() {
                    true => (found - expected).abs() <= tolerance * expected.abs(),
                    false => found == expected || found.is_nan() && expected.is_nan(),
                };
                assert!(is_right, "{name} {row:?} in `{of}`: {found:e}");
            }
        }
    }
}

#[test]
fn functions_match_numpy() {
    check(|x| x as f32, 2e-7);
    check(|x| x, 2e-15);
}

#[test]
fn folds_change_no_value() {
    let paths = Paths::new(
        "!c = complex<f64>
        func.func @principal(%z: !c) -> !c {
          %exp = complex.exp %z : !c
          %log = complex.log %exp : !c
          return %log : !c
        }
        func.func @absorbed(%small: !c, %large: !c) -> !c {
          %difference = complex.sub %small, %large : !c
          %sum = complex.add %difference, %large : !c
          return %sum : !c
        }
        func.func @origin() -> (f64, f64, f64) {
          %zero = arith.constant 0.0 : f64
          %negative = arith.constant -0.0 : f64
          %z = complex.create %negative, %zero : !c
          %right = math.atan2 %zero, %zero : f64
          %left = math.atan2 %zero, %negative : f64
          %angle = complex.angle %z : !c
          return %right, %left, %angle : f64, f64, f64
        }",
    );
    let pi = std::f64::consts::PI;
    for program in &paths.0 {
        let log: Complex64 = program.call("principal", Complex64::new(0.0, 4.0)).unwrap();
        assert!((log.im - (4.0 - 2.0 * pi)).abs() < 1e-15, "{log}");
    }
    let [small, large] = [1.0, 1e30].map(Complex64::from);
    paths.gives("absorbed", (small, large), Complex64::ZERO);
    paths.gives("origin", (), (0.0, pi, pi));
}
