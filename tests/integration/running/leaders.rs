//! An `argmax` of one long row skips blocks, and still finds what plain loops find.

use crate::support::both_paths;
use fastrand::Rng;
use opsmith::ndarray::{Array1, ArrayD};
use opsmith::prelude::*;

const LENGTHS: [usize; 6] = [1, 127, 128, 2048, 2049, 5000];

/// Rows with ties, trends, infinities and NaNs.
fn random_row(random: &mut Rng, length: usize) -> Array1<f32> {
    let (spread, slope) = (random.i32(1..2000), random.i8(-1..=1));
    let number = |at: usize| (random.i32(-spread..spread) + i32::from(slope) * at as i32) as f32;
    let mut row = Array1::from_shape_fn(length, number);
    if random.u8(..4) == 0 {
        let turn = random.usize(..length);
        row = Array1::from_shape_fn(length, |at| {
            if (at < turn) == (slope < 0) {
                -0.0
            } else {
                0.0
            }
        });
    }
    for _ in 0..random.u8(..3) {
        let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0];
        row[random.usize(..length)] = random.choice(odd).unwrap();
    }
    row
}

#[op]
fn greatest(x: Tensor<f32, N>, y: Out<i64>) {
    y[[]] = argmax(|n| x[[n]]);
}

#[op]
fn nearest(x: Tensor<f32, N>, z: Tensor<f32, N>, y: Out<i64>) {
    y[[]] = argmin(|n| (x[[n]] - z[[n]]).abs());
}

#[op]
fn least(x: Tensor<i32, N>, y: Out<i64>) {
    y[[]] = argmin(|n| x[[n]]);
}

#[op]
fn greatest_unsigned(x: Tensor<u32, N>, y: Out<i64>) {
    y[[]] = argmax(|n| x[[n]]);
}

/// The first NaN, or else the first of the greatest.
fn winner(numbers: impl Iterator<Item = f64>) -> i64 {
    let numbers = Vec::from_iter(numbers);
    let most = numbers.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let place = numbers.iter().position(|it| it.is_nan());
    place.or(numbers.iter().position(|&it| it == most)).unwrap() as i64
}

#[test]
fn formulas_find_the_first_best_element() {
    let mut random = Rng::with_seed(1);
    for length in LENGTHS.repeat(12) {
        let [x, z] = [length; 2].map(|length| random_row(&mut random, length));
        let expected = winner(x.iter().map(|&it| it.into()));
        assert_eq!(greatest::run(&x).unwrap()[()], expected);
        let distances = x.iter().zip(&z).map(|(x, z)| -f64::from((x - z).abs()));
        assert_eq!(nearest::run(&x, &z).unwrap()[()], winner(distances));
        let signed = x.mapv(|it| it as i32);
        let expected = winner(signed.iter().map(|&it| -f64::from(it)));
        assert_eq!(least::run(&signed).unwrap()[()], expected);
        let unsigned = signed.mapv(|it| it as u32);
        let expected = winner(unsigned.iter().map(|&it| it.into()));
        assert_eq!(greatest_unsigned::run(&unsigned).unwrap()[()], expected);
    }
}

/// A generic over `size` elements whose body makes `%best` and `%wins` of `%x` and `%old`.
fn contest(size: &str, body: &str) -> String {
    format!(
        "func.func @f(%row: tensor<{size}xf32>) -> (tensor<f32>, tensor<i64>) {{
          %low = arith.constant dense<-7.0> : tensor<f32>
          %none = arith.constant dense<-1> : tensor<i64>
          %r:2 = linalg.generic {{iterator_types = [\"reduction\"], indexing_maps = [
              affine_map<(n) -> (n)>, affine_map<(n) -> ()>, affine_map<(n) -> ()>]}}
              ins(%row : tensor<{size}xf32>) outs(%low, %none : tensor<f32>, tensor<i64>) {{
            ^bb0(%x: f32, %old: f32, %at: i64):
              %n = linalg.index 0 : index
              %here = arith.index_cast %n : index to i64
              {body}
              %next = arith.select %wins, %here, %at : i64
              linalg.yield %best, %next : f32, i64
          }} -> (tensor<f32>, tensor<i64>)
          return %r#0, %r#1 : tensor<f32>, tensor<i64>
        }}"
    )
}

#[test]
fn blocks_are_skipped_only_if_a_loser_changes_nothing() {
    let (context, mut random) = (Context::new(), Rng::with_seed(2));
    let chosen = "arith.select %wins, %x, %old";
    let tied_minimum = "arith.select %ties, %least, %most";
    let extremes = "%ties = arith.cmpf oeq, %x, %old : f32
        %least = arith.minimumf %x, %old : f32
        %most = arith.maximumf %x, %old : f32";
    for (test, best, skips) in [
        ("ogt", "arith.maximumf %x, %old", true),
        ("oge", chosen, true),
        ("ule", chosen, true),
        ("olt", "arith.maximumf %x, %old", false),
        ("one", chosen, false),
        ("ogt", tied_minimum, true),
        ("ogt", "arith.addf %x, %old", false),
    ] {
        let body =
            format!("{extremes}\n%wins = arith.cmpf {test}, %x, %old : f32\n%best = {best} : f32");
        for (size, lengths) in [("?", &LENGTHS[..]), ("5000", &[5000; 6])] {
            let module = Module::parse(&context, &contest(size, &body)).unwrap();
            let [plain, mut fast] = both_paths(&module);
            for &length in lengths {
                let row = random_row(&mut random, length);
                let run = |program: &Program| {
                    let (best, at): (ArrayD<f32>, ArrayD<i64>) = program.call("f", &row).unwrap();
                    (format!("{best:?}"), at)
                };
                let (found, kernels) = fast.profile(run);
                assert_eq!(found, run(&plain), "{body}");
                let has_blocks = kernels.iter().any(|it| it.summary.contains("over 128"));
                assert_eq!(has_blocks, skips, "{body}");
            }
        }
    }
}
