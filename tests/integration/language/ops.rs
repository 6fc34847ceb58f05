//! Ops that several tests use. They are in no dialect, so a call of one gives its generics.

use opsmith::prelude::*;

/// Adds the matrix product to `c`, computing in the element type of `c`.
#[op]
pub fn matmul<A: Num, B: Num, U: Num>(a: Tensor<A, M, K>, b: Tensor<B, K, N>, c: Out<U, M, N>) {
    c[[m, n]] += sum(|k| a[[m, k]] as U * b[[k, n]] as U);
}

/// A dense layer.
#[op]
pub fn dense<T: Float>(x: Tensor<T, M, K>, w: Tensor<T, K, N>, b: Tensor<T, N>, y: Out<T, M, N>) {
    y[[m, n]] = sum(|k| x[[m, k]] * w[[k, n]]) + b[[n]];
}

/// Clamps negative elements to zero, at any rank.
#[op]
pub fn relu<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>) {
    y[[..]] = x[[..]].max(0.0);
}

/// Softmax over the last dimension.
#[op]
pub fn softmax<T: Float>(x: Tensor<T, [B], N>, y: Out<T, [B], N>) {
    top[[..]] = max(|n| x[[.., n]]);
    weight[[.., n]] = (x[[.., n]] - top[[..]]).exp();
    total[[..]] = sum(|n| weight[[.., n]]);
    y[[.., n]] = weight[[.., n]] / total[[..]];
}

/// Cross-correlation. `OW` is inferred as the largest size that reads nothing out of range.
#[op]
pub fn conv_1d<T: Num>(
    signal: Tensor<T, W>,
    taps: Tensor<T, K>,
    out: Out<T, OW>,
    #[default(1)] stride: usize,
    #[default(1)] dilation: usize,
) {
    out[[x]] = sum(|k| signal[[x * stride + k * dilation]] * taps[[k]]);
}

/// The largest element of each window, and its place in the window.
#[op]
pub fn pool<T: Num>(x: Tensor<T, W>, best: Out<T, P>, place: Out<i64, P>, window: usize) {
    best[[p]] = max(0..window, |i| x[[p * window + i]]);
    place[[p]] = argmax(0..window, |i| x[[p * window + i]]);
}

/// Looks up rows of `table`. A negative id gives a row of zeros.
#[op]
pub fn embed<T: Float>(table: Tensor<T, V, D>, ids: Tensor<i64, N>, rows: Out<T, N, D>) {
    rows[[n, d]] = if ids[[n]] < 0 {
        0.0
    } else {
        table[[ids[[n]], d]]
    };
}

#[op]
pub fn add<T: Number>(a: Tensor<T, [B]>, b: Tensor<T, [B]>, c: Out<T, [B]>) {
    c[[..]] = a[[..]] + b[[..]];
}

#[op]
pub fn conv_2d<T: Num>(
    image: Tensor<T, N, H, W, C>,
    filter: Tensor<T, KH, KW, C, F>,
    out: Out<T, N, OH, OW, F>,
    #[default([1, 1])] strides: [usize; 2],
    #[default([1, 1])] dilations: [usize; 2],
) {
    out[[n, y, x, f]] += sum(|i, j, c| {
        image[[
            n,
            y * strides[0] + i * dilations[0],
            x * strides[1] + j * dilations[1],
            c,
        ]] * filter[[i, j, c, f]]
    });
}

#[op]
pub fn max_pool<T: Real>(
    x: Tensor<T, W>,
    window: Shape<K>,
    y: Out<T, P>,
    #[default(1)] stride: usize,
) {
    y[[p]] = max(0..K, |k| x[[p * stride + k]]);
}

/// Correlation that keeps the size of `x`.
#[op]
pub fn padded<T: Num>(x: Tensor<T, W>, taps: Tensor<T, K>, y: Out<T, W>) {
    y[[i]] = sum(|k| x.get([i + k - 1]).unwrap_or(0) * taps[[k]]);
}

#[op]
pub fn map<T: Number>(x: Tensor<T, [B]>, y: Out<T, [B]>, function: UnaryFn) {
    y[[..]] = function(x[[..]]);
}
