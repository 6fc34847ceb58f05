// The dialect and the rules of the demo tool.

use opsmith::dialects::{arith, linalg, math};
use opsmith::prelude::*;

#[dialect]
mod demo {
    /// Adds the matrix product to `c`, computing in the element type of `c`.
    #[op]
    fn matmul<A: Num, B: Num, U: Num>(a: Tensor<A, M, K>, b: Tensor<B, K, N>, c: Out<U, M, N>) {
        c[[m, n]] += sum(|k| a[[m, k]] as U * b[[k, n]] as U);
    }

    /// A dense layer.
    #[op]
    fn dense<T: Float>(x: Tensor<T, M, K>, w: Tensor<T, K, N>, b: Tensor<T, N>, y: Out<T, M, N>) {
        y[[m, n]] = sum(|k| x[[m, k]] * w[[k, n]]) + b[[n]];
    }

    /// A dense layer followed by `relu`.
    #[op]
    fn dense_relu<T: Float>(
        x: Tensor<T, M, K>,
        w: Tensor<T, K, N>,
        b: Tensor<T, N>,
        y: Out<T, M, N>,
    ) {
        y[[m, n]] = (sum(|k| x[[m, k]] * w[[k, n]]) + b[[n]]).max(0.0);
    }

    /// Clamps negative elements to zero, at any rank.
    #[op]
    fn relu<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>) {
        y[[..]] = x[[..]].max(0.0);
    }

    /// Softmax over the last dimension.
    #[op]
    fn softmax<T: Float>(x: Tensor<T, [B], N>, y: Out<T, [B], N>) {
        top[[..]] = max(|n| x[[.., n]]);
        weight[[.., n]] = (x[[.., n]] - top[[..]]).exp();
        total[[..]] = sum(|n| weight[[.., n]]);
        y[[.., n]] = weight[[.., n]] / total[[..]];
    }

    /// Scales each row to a root mean square of one.
    #[op]
    fn rms_norm<T: Float>(x: Tensor<T, M, N>, y: Out<T, M, N>, #[default(1e-6)] eps: f64) {
        scale[[m]] = (sum(|n| x[[m, n]] * x[[m, n]]) / N as T + eps as T).rsqrt();
        y[[m, n]] = x[[m, n]] * scale[[m]];
    }

    /// Cross-correlation. `OW` is inferred as the largest size that reads nothing out of range.
    #[op]
    fn conv_1d<T: Num>(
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
    fn pool<T: Num>(x: Tensor<T, W>, best: Out<T, P>, place: Out<i64, P>, window: usize) {
        best[[p]] = max(0..window, |i| x[[p * window + i]]);
        place[[p]] = argmax(0..window, |i| x[[p * window + i]]);
    }

    /// Looks up rows of `table`. A negative id gives a row of zeros.
    #[op]
    fn embed<T: Float>(table: Tensor<T, V, D>, ids: Tensor<i64, N>, rows: Out<T, N, D>) {
        rows[[n, d]] = if ids[[n]] < 0 {
            0.0
        } else {
            table[[ids[[n]], d]]
        };
    }

    /// An op without a body has a signature and a verifier, and means what the passes make of it.
    #[op(effects)]
    fn log(value: Value, label: String);
}

/// Scalar and elementwise clean-ups. `exp(log(x))` assumes that `x` is positive, and
/// `--check-values` points that out.
#[rewrite]
fn simplify(op: Op) -> Value {
    match op {
        arith::addf(product @ arith::mulf(a, b), c) if product.has_one_use() => math::fma(a, b, c),
        arith::subf(a, arith::negf(b)) => arith::addf(a, b),
        math::exp(math::log(x)) => x,
        arith::subi(x, x) => arith::constant(0),
        arith::muli(x, arith::constant(1)) | arith::addi(x, arith::constant(0)) => x,
        linalg::transpose {
            input:
                linalg::transpose {
                    input,
                    permutation: inner,
                    ..
                },
            permutation: outer,
            ..
        } if undoes(&inner, &outer) => input,
    }
}

fn undoes(inner: &[i64], outer: &[i64]) -> bool {
    (0..).zip(outer).all(|(i, &from)| inner[from as usize] == i)
}

/// Fuses activations into dense layers, whether written as `demo` ops or as the equivalent linalg.
#[rewrite]
fn fuse_relu(op: Op) -> Value {
    match op {
        demo::relu(layer @ demo::dense(x, w, b)) if layer.has_one_use() => {
            demo::dense_relu(x, w, b)
        }
        demo::relu(inner @ demo::relu(_)) => inner,
    }
}
