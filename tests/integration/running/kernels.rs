//! What the default path does to make kernels fast changes no result.

use super::vector_targets;
use opsmith::ndarray::{Array1, Array2, Axis};
use opsmith::prelude::*;

#[op]
fn min_plus<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, K, N>, c: Out<T, M, N>) {
    c[[m, n]] = min(|k| a[[m, k]] + b[[k, n]]);
}

#[op]
fn max_minus<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, K, N>, c: Out<T, M, N>) {
    c[[m, n]] = max(|k| a[[m, k]] - b[[k, n]]);
}

#[op]
fn layer<T: Float>(x: Tensor<T, M, K>, w: Tensor<T, K, N>, y: Out<T, M, N>) {
    weight[[m, n]] = sum(|k| x[[m, k]] * w[[k, n]]).tanh();
    y[[m, n]] = weight[[m, n]] / sum(|j| weight[[m, j]].abs());
}

fn small_integers(shape: (usize, usize), seed: u64) -> Array2<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    Array2::from_shape_simple_fn(shape, || random.i8(-3..4).into())
}

#[test]
fn additions_keep_their_zeros_infinities_and_nans() {
    let (context, mut random) = (Context::new(), fastrand::Rng::with_seed(0));
    let values = [
        0.0,
        -0.0,
        0.0,
        -0.0,
        0.0,
        -0.0,
        1e-45,
        0.1,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    let [a, b] = [(50, 2), (2, 70)]
        .map(|shape| Array2::from_shape_simple_fn(shape, || values[random.usize(..values.len())]));
    let (mut module, types) = (Module::new(&context), || {
        [[50, DYNAMIC], [DYNAMIC, 70]].map(tensor::<f32>)
    });
    module
        .func("min", types(), |f, [a, b]| Ok([f.emit(min_plus(a, b))?]))
        .unwrap();
    module
        .func("max", types(), |f, [a, b]| Ok([f.emit(max_minus(a, b))?]))
        .unwrap();
    let bits = |target: &Target| {
        let program = Program::compile(&module, target).unwrap();
        ["min", "max"].map(|name| {
            program
                .call::<Array2<f32>>(name, (&a, &b))
                .unwrap()
                .mapv(|x| (!x.is_nan()).then_some(x.to_bits()))
        })
    };
    let expected = bits(&Target::host().plain_loops());
    vector_targets()
        .iter()
        .for_each(|target| assert_eq!(bits(target), expected));
}

/// A function that gives `x` times the transpose of the constant `weights`, and their sum by rows.
pub fn linear(weights: &Array2<f32>) -> String {
    let (of, (n, k)) = (
        format!("tensor<{}x{}xf32>", weights.nrows(), weights.ncols()),
        weights.dim(),
    );
    let digits: String = weights
        .iter()
        .flat_map(|weight| weight.to_le_bytes())
        .map(|byte| format!("{byte:02X}"))
        .collect();
    format!(
        r#"func.func @linear(%x: tensor<13x{k}xf32>) -> (tensor<13x{n}xf32>, tensor<{n}xf32>) {{
             %w = arith.constant dense_resource<w> : {of}
             %empty = tensor.empty() : tensor<{k}x{n}xf32>
             %t = linalg.transpose ins(%w : {of}) outs(%empty : tensor<{k}x{n}xf32>) permutation = [1, 0]
             %zeros = arith.constant dense<0.0> : tensor<13x{n}xf32>
             %y = linalg.matmul ins(%x, %t : tensor<13x{k}xf32>, tensor<{k}x{n}xf32>) outs(%zeros : tensor<13x{n}xf32>) -> tensor<13x{n}xf32>
             %start = arith.constant dense<0.0> : tensor<{n}xf32>
             %sums = linalg.reduce {{ arith.addf }} ins(%w : {of}) outs(%start : tensor<{n}xf32>) dimensions = [1]
             return %y, %sums : tensor<13x{n}xf32>, tensor<{n}xf32>
           }}
           {{-# dialect_resources: {{ builtin: {{ w: "0x04000000{digits}" }} }} #-}}"#
    )
}

#[test]
fn constant_weights_match_ndarray_and_outlive_their_context() {
    // One strip, several, strips of half the width, none, and more than one panel deep.
    for shape @ (_, depth) in [(64, 150), (192, 70), (96, 130), (101, 90), (128, 2100)] {
        let (x, weights) = (small_integers((13, depth), 1), small_integers(shape, 2));
        for target in vector_targets() {
            let program = Program::compile(
                &Module::parse(&Context::new(), &linear(&weights)).unwrap(),
                &target,
            )
            .unwrap();
            let found: (Array2<f32>, Array1<f32>) = program.call("linear", &x).unwrap();
            assert_eq!(
                found,
                (x.dot(&weights.t()), weights.sum_axis(Axis(1))),
                "{shape:?}"
            );
        }
    }
}

#[test]
fn a_fused_kernel_is_profiled_and_gives_the_same_bits_on_any_threads() {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func(
            "f",
            [[700, 40], [40, 900]].map(tensor::<f32>),
            |f, [x, w]| Ok([f.emit(layer(x, w))?]),
        )
        .unwrap();
    let (x, w) = (
        small_integers((700, 40), 3) / 7.0,
        small_integers((40, 900), 4) / 3.0,
    );
    let results = [1, 2, 3].map(|threads| {
        let mut program = Program::compile(&module, &Target::host().threads(threads)).unwrap();
        let call = |program: &Program| program.call::<Array2<f32>>("f", (&x, &w)).unwrap();
        call(&program);
        let (results, kernels) = program.profile(|program| [call(program), call(program)]);
        let [kernel] = &kernels[..] else {
            panic!("{kernels:?}")
        };
        // The product, and then `tanh`, `abs`, the sum and the quotient.
        assert_eq!(
            (kernel.launches, kernel.operations),
            (2, 2 * 700 * 900 * (2 * 40 + 4))
        );
        results
    });
    assert!(
        results
            .as_flattened()
            .iter()
            .all(|result| *result == results[0][0])
    );
}
