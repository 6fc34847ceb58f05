//! Complex functions against NumPy, at tiny, huge, zero and infinite arguments.

use super::{Paths, is_same};
use opsmith::ndarray::Array1;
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

/// Each is a `main` on `%x` and `%y`, of the type `!t`, and on the scalar `%s`.
const ARRAY_OPS: [&str; 6] = [
    "%e = tensor.empty(%n) : !t
     %r = linalg.mul ins(%x, %y : !t, !t) outs(%e : !t) -> !t",
    "%e = tensor.empty(%n) : !t
     %d = linalg.div ins(%x, %y : !t, !t) outs(%e : !t) -> !t
     %r = linalg.map ins(%x : !t) outs(%d : !t) (%a: !c, %old: !c) {
       %i = complex.constant [0.5 : f32, -1.0 : f32] : !c
       %b = complex.conj %a : !c
       %c = complex.neg %old : !c
       %p = complex.mul %b, %i : !c
       %size = complex.abs %a : !c
       %re = complex.re %s : !c
       %is_less = arith.cmpf olt, %size, %re : f32
       %q = arith.select %is_less, %s, %c : !c
       %z = complex.sub %p, %q : !c
       linalg.yield %z : !c
     }",
    "%r = tensor.generate %n {
     ^bb0(%i: index):
       %next = arith.addi %i, %one : index
       %back = arith.subi %n, %next : index
       %a = tensor.extract %x[%back] : !t
       %z = complex.add %a, %s : !c
       tensor.yield %z : !c
     } : !t",
    "%half = arith.shrui %n, %one : index
     %odd = tensor.extract_slice %x[1] [%half] [2] : !t to !t
     %first = tensor.extract_slice %y[0] [%half] [1] : !t to !t
     %sum = linalg.add ins(%odd, %first : !t, !t) outs(%first : !t) -> !t
     %r = tensor.insert_slice %sum into %y[0] [%half] [1] : !t into !t",
    "%half = arith.shrui %n, %one : index
     %taps = tensor.extract_slice %y[0] [%half] [1] : !t to !t
     %start = tensor.extract_slice %x[0] [%half] [1] : !t to !t
     %r = linalg.conv_1d ins(%x, %taps : !t, !t) outs(%start : !t) -> !t",
    "%e = tensor.empty(%n) : !t
     %r = linalg.map { complex.exp } ins(%x : !t) outs(%e : !t)",
];

#[test]
fn arrays_get_kernels_and_the_values_of_plain_loops() {
    let mut random = fastrand::Rng::with_seed(1);
    for ops in ARRAY_OPS {
        let mut paths = Paths::new(&format!(
            "!c = complex<f32>
            !t = tensor<?x!c>
            func.func @main(%x: !t, %y: !t, %s: !c) -> !t {{
              %zero = arith.constant 0 : index
              %one = arith.constant 1 : index
              %n = tensor.dim %x, %zero : !t
              {ops}
              return %r : !t
            }}"
        ));
        for length in [0, 1, 2, 7, 33, 203] {
            // Sums of whole numbers are the same in any order.
            let mut part = || f32::from(random.i8(-9..9));
            let [mut x, y] = [(); 2]
                .map(|()| Array1::from_shape_simple_fn(length, || Complex::new(part(), part())));
            for (number, odd) in x.iter_mut().zip([f32::NAN, f32::INFINITY, -0.0]) {
                number.im = odd;
            }
            let arguments = (&x, &y, Complex::new(5f32, -3.0));
            let call = |program: &Program| program.call::<Array1<Complex32>>("main", arguments);
            let expected = call(&paths.0[0]).unwrap();
            let (found, kernels) = paths.0[1].profile(call);
            let found = found.unwrap();
            let is_alike = |(a, b): (&Complex32, &Complex32)| {
                is_same(a.re.into(), b.re.into()) && is_same(a.im.into(), b.im.into())
            };
            assert!(
                found.iter().zip(&expected).all(is_alike),
                "{ops}\n{found}\n{expected}"
            );
            assert!(
                length < 33 || kernels.is_empty() == ops.contains("complex.exp"),
                "{ops}"
            );
        }
    }
}
