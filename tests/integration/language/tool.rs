//! The ops of the demo tool, against ndarray.

use super::cases::{check, sample};
use crate::demo_opt::demo;
use opsmith::ndarray::{Array1, Array2, Axis, array};
use opsmith::prelude::*;

#[test]
fn products_at_any_size() {
    check(|cases| {
        // Zeros of either sign are right.
        cases.tolerance = 1e-9;
        for (m, k, n) in [(5, 7, 19), (1, 1, 1), (0, 3, 2), (3, 0, 2), (3, 2, 0)] {
            let (x, w) = (sample::<f32, _>((m, k)), sample::<f32, _>((k, n)));
            let (b, c) = (sample::<f32, _>(n), sample::<f32, _>((m, n)));
            let layer = x.dot(&w) + &b;
            cases.expect(
                [&x, &w, &b, &c],
                |f, [x, w, b, c]| {
                    Ok([
                        f.emit(demo::matmul(x, w).generic().into(c))?,
                        f.emit(demo::dense(x, w, b).generic())?,
                        f.emit(demo::dense_relu(x, w, b).generic())?,
                    ])
                },
                [
                    &(x.dot(&w) + &c),
                    &layer,
                    &layer.mapv(|value| value.max(0.0)),
                ],
            );
        }
    });
}

#[test]
fn matmul_computes_in_the_type_of_its_output() {
    check(|cases| {
        let (a, b) = (array![[100i8, -128]], array![[100i16], [300]]);
        cases.expect(
            [&a, &b],
            |f, [a, b]| {
                Ok([
                    f.emit(demo::matmul(a, b).generic().result(scalar::<i32>()))?,
                    f.emit(demo::matmul(a, b).generic().result(tensor::<f64>([1, 1])))?,
                ])
            },
            [&array![[-28400]], &array![[-28400.0]]],
        );
    });
}

#[test]
fn normalisations() {
    check(|cases| {
        cases.tolerance = 1e-5;
        for shape in [(3, 21), (1, 1), (0, 4), (2, 0)] {
            let x = sample::<f32, _>(shape);
            let rows = |values: Array2<f32>| values.sum_axis(Axis(1)).insert_axis(Axis(1));
            let norm = |eps: f32| &x / (rows(&x * &x) / shape.1 as f32 + eps).sqrt();
            cases.expect(
                [&x, &(&x + 1000.0)],
                |f, [x, large]| {
                    Ok([
                        f.emit(demo::softmax(large).generic())?,
                        f.emit(demo::rms_norm(x).generic())?,
                        f.emit(demo::rms_norm(x).generic().eps(2.5))?,
                    ])
                },
                [&(x.exp() / rows(x.exp())), &norm(1e-6), &norm(2.5)],
            );
        }
    });
}

#[test]
fn convolution_is_as_long_as_it_can_be() {
    check(|cases| {
        let sizes = [
            (23, 3, 1, 1),
            (23, 3, 2, 3),
            (24, 2, 5, 1),
            (3, 3, 4, 1),
            (2, 3, 2, 1),
            (0, 1, 1, 1),
            (5, 2, 1, 0),
        ];
        for (width, length, stride, dilation) in sizes {
            let (signal, taps) = (sample::<i32, _>(width), sample::<i32, _>(length));
            let at = |x: usize| -> Option<i32> {
                (0..length)
                    .map(|k| Some(signal.get(x * stride + k * dilation)? * taps[k]))
                    .sum()
            };
            cases.expect(
                [&signal, &taps],
                |f, [signal, taps]| {
                    Ok([f.emit(
                        demo::conv_1d(signal, taps)
                            .generic()
                            .stride(stride)
                            .dilation(dilation),
                    )?])
                },
                [&(0..).map_while(at).collect::<Array1<_>>()],
            );
        }
    });
}

#[test]
fn pool_gives_the_first_largest_of_each_whole_window() {
    check(|cases| {
        let x = array![1f32, 5., 5., -2., -7., -1., 9.];
        cases.expect(
            [&x],
            |f, [x]| f.emit(demo::pool(x, 3).generic()),
            [&array![5f32, -1.], &array![1i64, 2]],
        );
        cases.expect(
            [&x],
            |f, [x]| f.emit(demo::pool(x, 1).generic()),
            [&x, &Array1::<i64>::zeros(7)],
        );
        cases.expect(
            [&x],
            |f, [x]| f.emit(demo::pool(x, 8).generic()),
            [&Array1::<f32>::zeros(0), &Array1::<i64>::zeros(0)],
        );
    });
}
