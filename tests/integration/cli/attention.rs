//! Attention runs in less memory than its scores would take, however it is written.

use super::folder::*;
use crate::support::both_paths;
use opsmith::ndarray::Array3;
use opsmith::prelude::*;
use std::process::Command;

/// Four heads of this length have 1 GiB of scores.
const LENGTH: usize = 8192;
const HEAD_SIZE: usize = 4;
const MOST_KIB: usize = 400_000;

/// Each weight is the square of a positive score, with no softmax.
#[op]
fn squared<T: Float>(
    q: Tensor<T, H, M, D>,
    k: Tensor<T, H, N, D>,
    v: Tensor<T, H, N, E>,
    y: Out<T, H, M, E>,
) {
    score[[h, m, n]] = sum(|d| q[[h, m, d]] * k[[h, n, d]]).max(0.0);
    y[[h, m, e]] = sum(|n| score[[h, m, n]] * score[[h, m, n]] * v[[h, n, e]]);
}

/// Softmax attention whose scores fall with distance.
#[op]
fn sloped<T: Float>(
    q: Tensor<T, H, M, D>,
    k: Tensor<T, H, N, D>,
    v: Tensor<T, H, N, E>,
    y: Out<T, H, M, E>,
) {
    score[[h, m, n]] = sum(|d| q[[h, m, d]] * k[[h, n, d]]) - (m as T - n as T).abs() / 64.0;
    top[[h, m]] = max(|n| score[[h, m, n]]);
    weight[[h, m, n]] = (score[[h, m, n]] - top[[h, m]]).exp();
    y[[h, m, e]] = sum(|n| weight[[h, m, n]] * v[[h, n, e]]) / sum(|n| weight[[h, m, n]]);
}

/// Checks some rows of what `source` gives against `weight` of each dot product and distance.
fn check(source: &str, heads: &str, head_size: usize, weight: fn(f64, f64) -> f64, is_mean: bool) {
    let (folder, mut random) = (Folder::new(source), fastrand::Rng::with_seed(1));
    let [q, k, v] = ["q.npy", "k.npy", "v.npy"].map(|name| {
        let values: Vec<_> = (0..4 * LENGTH * head_size)
            .map(|_| random.f32() - 0.3)
            .collect();
        folder.write(
            name,
            floats(&format!("({heads}, {LENGTH}, {head_size})"), &values),
        );
        values
    });
    let script = format!(
        "ulimit -d {MOST_KIB}; exec \"$0\" run f.mlir --threads 1 --input q.npy --input k.npy --input v.npy --output y.npy"
    );
    success(
        Command::new("sh")
            .args(["-c", &script, OPSMITH])
            .current_dir(folder.path(""))
            .output()
            .unwrap(),
    );
    let file = folder.read("y.npy");
    let found = file[file.len() - 4 * q.len()..].as_chunks().0;
    for row in [0, 63, 64, LENGTH + 5000, 4 * LENGTH - 1] {
        let of = |all: &[f32], row: usize, column: usize| f64::from(all[row * head_size + column]);
        let keys = || row / LENGTH * LENGTH..(row / LENGTH + 1) * LENGTH;
        let dot = |key| {
            (0..head_size)
                .map(|column| of(&q, row, column) * of(&k, key, column))
                .sum()
        };
        let weights: Vec<_> = keys()
            .map(|key| weight(dot(key), row.abs_diff(key) as f64))
            .collect();
        for column in 0..head_size {
            let sum: f64 = keys()
                .zip(&weights)
                .map(|(key, weight)| weight * of(&v, key, column))
                .sum();
            let expected = if is_mean {
                sum / weights.iter().sum::<f64>()
            } else {
                sum
            };
            let found = f64::from(f32::from_le_bytes(found[row * head_size + column]));
            assert!(
                (found - expected).abs() <= 1e-3 * expected.abs(),
                "row {row}: {found} is not {expected}"
            );
        }
    }
}

#[test]
fn as_one_op() {
    let of = format!("tensor<4x{LENGTH}x16xf32>");
    let source = format!(
        "func.func @main(%q: {of}, %k: {of}, %v: {of}) -> {of} {{
           %empty = tensor.empty() : {of}
           %y = tm_tensor.attention ins(%q, %k, %v : {of}, {of}, {of}) outs(%empty : {of}) -> {of}
           return %y : {of}
         }}"
    );
    check(&source, "4", 16, |dot, _| (dot / 4.0).exp(), true);
}

#[test]
fn as_pytorch_expands_it_with_dynamic_sizes() {
    let source = include_str!("../../pytorch/dynamic_attention.mlir");
    check(source, "2, 2", HEAD_SIZE, |dot, _| (dot / 2.0).exp(), true);
}

#[test]
fn as_users_declare_it() {
    let context = Context::new();
    let [mut first, mut second] = [(); 2].map(|()| Module::new(&context));
    let operands = |shape: [usize; 3]| [shape; 3].map(tensor::<f32>);
    first
        .func("main", operands([4, LENGTH, 8]), |f, [q, k, v]| {
            Ok([f.emit(squared(q, k, v))?])
        })
        .unwrap();
    second
        .func("main", operands([DYNAMIC; 3]), |f, [q, k, v]| {
            Ok([f.emit(sloped(q, k, v))?])
        })
        .unwrap();
    check(
        &first.to_string(),
        "4",
        8,
        |dot, _| dot.max(0.0).powi(2),
        false,
    );
    check(
        &second.to_string(),
        "4",
        8,
        |dot, distance| (dot - distance / 64.0).exp(),
        true,
    );
}

#[test]
fn few_queries_on_many_keys_are_one_kernel_too() {
    let (context, shapes) = (
        Context::new(),
        [16, 20_000, 20_000].map(|rows| [6, rows, 8]),
    );
    let mut module = Module::new(&context);
    module
        .func("main", shapes.map(tensor::<f32>), |f, [q, k, v]| {
            Ok([f.emit(squared(q, k, v))?])
        })
        .unwrap();
    // Sums of these are exact in any order.
    let mut random = fastrand::Rng::with_seed(2);
    let [q, k, v] =
        shapes.map(|shape| Array3::from_shape_simple_fn(shape, || f32::from(random.i8(-1..2))));
    let call = |program: &Program| program.call::<Array3<f32>>("main", (&q, &k, &v)).unwrap();
    let [plain, mut fused] = both_paths(&module);
    let (found, kernels) = fused.profile(call);
    assert_eq!(found, call(&plain));
    assert_eq!(kernels.len(), 1, "{kernels:?}");
}
