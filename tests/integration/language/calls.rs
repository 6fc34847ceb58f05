//! Ops and scalar helpers inside formulas.

use super::cases::{check, sample};
use super::ops::{self, conv_1d, dense, map, matmul, pool, relu, softmax};
use opsmith::ndarray::{Axis, arr0, array};
use opsmith::prelude::*;

#[op]
fn leak<T: Float>(value: T, #[default(0.5)] slope: f64) -> T {
    let scaled = value * slope as T;
    value.max(scaled)
}

#[op]
fn is_even(index: usize) -> bool {
    index % 2 == 0
}

#[test]
fn ops_nest() {
    #[op]
    fn layers<T: Float>(x: Tensor<T, M, K>, w: Tensor<T, K, K>, b: Tensor<T, K>, y: Out<T, M, K>) {
        let hidden = relu(dense(x, w, b));
        y[[m, n]] = leak(ops::dense(hidden, w, b)[[m, n]]) + hidden[[m, n]];
    }
    #[op]
    fn attend(
        q: Tensor<f64, [B], M, D>,
        k: Tensor<f64, [B], N, D>,
        v: Tensor<f64, [B], N, E>,
        y: Out<f64, [B], M, E>,
    ) {
        score[[.., m, n]] = sum(|d| q[[.., m, d]] * k[[.., n, d]]) / (D as f64).sqrt();
        y[[.., m, e]] = sum(|n| softmax(score)[[.., m, n]] * v[[.., n, e]]);
    }
    #[op]
    fn square(x: Tensor<i8, N, N>, y: Out<i32, N, N>) {
        y[[i, j]] = matmul(x, x)[[i, j]];
    }
    check(|cases| {
        cases.tolerance = 1e-12;
        let (x, w, b) = (
            sample::<f64, _>((3, 4)),
            sample::<f64, _>((4, 4)),
            sample::<f64, _>(4),
        );
        let hidden = (x.dot(&w) + &b).mapv(|value| value.max(0.0));
        let expected = (hidden.dot(&w) + &b).mapv(|value| value.max(value * 0.5)) + hidden;
        cases.expect(
            [&x, &w, &b],
            |f, [x, w, b]| Ok([f.emit(layers(x, w, b))?]),
            [&expected],
        );
        let weights = (x.dot(&w.t()) / 2.0).exp();
        let expected = (&weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))).dot(&w);
        cases.expect(
            [&x, &w],
            |f, [q, k]| Ok([f.emit(attend(q, k, k))?]),
            [&expected],
        );
        let [x, w, expected] = [x, w, expected].map(|array| array.insert_axis(Axis(0)));
        cases.expect(
            [&x, &w],
            |f, [q, k]| Ok([f.emit(attend(q, k, k))?]),
            [&expected],
        );
        cases.expect(
            [&array![[100i8]]],
            |f, [x]| Ok([f.emit(square(x))?]),
            [&array![[10000]]],
        );
    });
}

#[test]
fn a_callee_takes_attributes_and_gives_sizes() {
    #[op]
    fn peaks(
        x: Tensor<i32, W>,
        taps: Tensor<i32, K>,
        best: Out<i32, P>,
        place: Out<i64, P>,
        stride: usize,
    ) {
        let filtered = conv_1d(x, taps).stride(stride);
        best[[p]] = map(pool(filtered, 2).0, UnaryFn::Neg)[[p]];
        place[[p]] = pool(filtered, 2).1[[p]];
    }
    #[op]
    fn unchecked(x: Tensor<f32, M, K>, w: Tensor<f32, L, N>, b: Tensor<f32, N>, y: Out<f32, M, N>) {
        y[[m, n]] = dense(x, w, b)[[m, n]];
    }
    check(|cases| {
        let x = array![1, 2, 3, 4, 9, 9, 0, 0, 5, 5];
        cases.expect(
            [&x, &array![1, 1]],
            |f, [x, taps]| f.emit(peaks(x, taps, 2)),
            [&array![-7, -18], &array![1i64, 0]],
        );
        let (x, b) = (sample::<f32, _>((2, 3)), sample::<f32, _>(3));
        cases.refuses(
            [&x, &b],
            |f, [x, b]| Ok([f.emit(unchecked(x, x, b))?]),
            "is not the size `K` of `w` in `dense`",
        );
    });
}

#[test]
fn helpers_and_elementwise_ops_take_scalars() {
    #[op]
    fn scalars(x: Tensor<f32, N>, y: Out<f32, N>, total: Out<f32>) {
        y[[i]] = if is_even(i) {
            leak(leak(x[[i]])).slope(0.25)
        } else {
            relu(x[[i]])
        };
        total[[]] = leak(sum(|i| leak(x[[i]])));
    }
    check(|cases| {
        cases.expect(
            [&array![-8f32, -8., 1., 2.]],
            |f, [x]| f.emit(scalars(x)),
            [&array![-1f32, 0., 1., 2.], &arr0(-2.5f32)],
        );
    });
}

#[test]
fn a_callee_of_the_wrong_type_is_an_error_on_first_use() {
    #[op]
    fn mixed(x: Tensor<f32, N>, y: Out<f64, N>) {
        y[[i]] = leak(x[[i]]);
    }
    assert_eq!(
        mixed::definition().unwrap_err().message(),
        "`mixed`: mismatched types: expected `f64`, found `f32`; convert it with `as f64`"
    );
}

#[test]
fn a_result_is_used_as_a_declared_tensor_or_scalar_is() {
    #[op]
    fn total(x: Tensor<f32, [B]>, y: Out<f32>) {
        y[[]] = sum(|..| x[[..]]);
    }
    #[op]
    fn scaled(x: Tensor<f32, [B]>, gain: Scalar<f32>, y: Out<f32, [B]>) {
        y[[..]] = x[[..]] * gain;
    }
    #[op]
    fn uses(
        x: Tensor<f32, M, N>,
        gain: Scalar<f32>,
        y: Out<f32, M, N>,
        rows: Out<f32, M>,
        best: Out<i64, M>,
    ) {
        let factor = leak(gain) * total(x)[[]];
        positive[[..]] = relu(x)[[..]];
        y[[m, n]] = scaled(positive, factor)[[m, n]] + relu(x).get([m, n + 1]).unwrap_or(100.0);
        rows[[m]] = sum(|n| leak(relu(x)[[m, n]] - n as f32));
        best[[m]] = argmax(|n| softmax(x)[[m, n]]);
    }
    check(|cases| {
        cases.expect(
            [&array![[1f32, -2.], [0., 4.]]],
            |f, [x]| f.emit(uses(x, -2.0)),
            [
                &array![[-3f32, 100.], [4., 88.]],
                &array![0.5f32, 3.],
                &array![0i64, 1],
            ],
        );
    });
}
