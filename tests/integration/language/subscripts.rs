//! Affine subscripts, size expressions and inferred ranges.

use super::cases::{check, sample};
use super::ops::max_pool;
use opsmith::ndarray::{Array1, Array2, array, s};
use opsmith::prelude::*;

#[op]
fn flatten<T>(x: Tensor<T, M, N>, y: Out<T, { M * N }>) {
    y[[i]] = x[[i / N, i % N]];
}

#[test]
fn division_and_remainder_at_sizes_that_no_vector_divides() {
    #[op]
    fn mix(x: Tensor<f32, N>, y: Out<f32, N>, step: usize) {
        y[[i]] = x[[i / step]] + 16.0 * x[[i % step]] + 256.0 * x[[(i + 2) % N]];
    }
    #[op]
    fn grouped(a: Tensor<f32, M, K>, b: Tensor<f32, G, H>, c: Out<f32, M, { 3 * H }>) {
        c[[m, n]] = sum(|k| a[[m, k]] * b[[k % 5, n / 3]]);
    }
    check(|cases| {
        cases.tolerance = 1e-9;
        for (size, step) in [(7, 2), (37, 3), (1031, 5), (1031, 16)] {
            let x = sample::<f32, _>(size);
            let mixed = Array1::from_shape_fn(size, |i| {
                x[i / step] + 16.0 * x[i % step] + 256.0 * x[(i + 2) % size]
            });
            cases.expect([&x], |f, [x]| Ok([f.emit(mix(x, step))?]), [&mixed]);
        }
        for shape in [(13, 7), (1, 1), (3, 0), (0, 3)] {
            let x = sample::<f32, _>(shape);
            cases.expect(
                [&x],
                |f, [x]| Ok([f.emit(flatten(x))?]),
                [&x.flatten().to_owned()],
            );
        }
        let (a, b) = (sample::<f32, _>((19, 67)), sample::<f32, _>((5, 23)));
        let spread = Array2::from_shape_fn((67, 69), |(k, n)| b[[k % 5, n / 3]]);
        cases.expect(
            [&a, &b],
            |f, [a, b]| Ok([f.emit(grouped(a, b))?]),
            [&a.dot(&spread)],
        );
    });
}

#[test]
fn index_arithmetic_rounds_down() {
    #[op]
    fn table(
        x: Shape<N>,
        quotient: Out<i32, N>,
        remainder: Out<i32, N>,
        ceiling: Out<i32, N>,
        by: isize,
    ) {
        quotient[[i]] = ((i - 3) / 2) as i32;
        remainder[[i]] = ((i - 3) % 2) as i32;
        ceiling[[i]] = i.div_ceil(by) as i32;
    }
    check(|cases| {
        let (quotient, remainder) = (array![-2, -1, -1, 0, 0], array![1, 0, 1, 0, 1]);
        for (by, ceiling) in [(2, array![0, 1, 1, 2, 2]), (-2, array![0, 0, -1, -1, -2])] {
            cases.expect(
                [&quotient],
                |f, [x]| f.emit(table(x, by)),
                [&quotient, &remainder, &ceiling],
            );
        }
    });
}

#[test]
fn an_output_is_as_large_as_its_reads_allow() {
    #[op]
    fn views(
        x: Tensor<i32, N>,
        steps: Out<i32, A>,
        odd: Out<i32, B>,
        twice: Out<i32, C>,
        back: Out<i32, D>,
        up: Out<i32, E>,
    ) {
        steps[[i]] = x[[i + 1]] - x[[i]];
        odd[[i]] = x[[2 * i + 1]];
        twice[[i]] = x[[i / 2]];
        back[[i]] = x[[N - 1 - i]];
        up[[i]] = x[[i.div_ceil(2)]];
    }
    check(|cases| {
        for size in [0, 1, 2, 19] {
            let x = sample::<i32, _>(size);
            let read = |at: fn(usize) -> usize| -> Array1<i32> {
                (0..).map_while(|i| x.get(at(i)).copied()).collect()
            };
            let steps: Array1<_> = (1..size).map(|i| x[i] - x[i - 1]).collect();
            cases.expect(
                [&x],
                |f, [x]| f.emit(views(x)),
                [
                    &steps,
                    &read(|i| 2 * i + 1),
                    &read(|i| i / 2),
                    &x.slice(s![..;-1]).to_owned(),
                    &read(|i| i.div_ceil(2)),
                ],
            );
        }
    });
}

#[test]
fn one_tensor_at_several_subscripts() {
    #[op]
    fn gram(a: Tensor<i32, M, K>, y: Out<i32, M, M>, diagonal: Out<i32, D>, corner: Out<i32>) {
        y[[i, j]] = sum(|k| a[[i, k]] * a[[j, k]]);
        diagonal[[i]] = a[[i, i]];
        corner[[]] = a[[0, K - 1]];
    }
    check(|cases| {
        let a = sample::<i32, _>((3, 5));
        let corner = a.slice(s![0, 4]).to_owned();
        cases.expect(
            [&a],
            |f, [a]| f.emit(gram(a)),
            [&a.dot(&a.t()), &a.diag().to_owned(), &corner],
        );
        cases.refuses(
            [&sample::<i32, _>((0, 5))],
            |f, [a]| f.emit(gram(a)),
            "passes the end of dimension 0",
        );
    });
}

#[test]
fn sizes_can_be_expressions() {
    #[op]
    fn pairs(x: Tensor<i32, { 2 * N }>, y: Out<i32, N, 2>) {
        y[[n, j]] = x[[2 * n + j]];
    }
    #[op]
    fn join(a: Tensor<i32, M>, b: Tensor<i32, N>, y: Out<i32, { M + N }>) {
        y[[i]] = a.get([i]).unwrap_or(b.get([i - M]).unwrap());
    }
    #[op]
    fn trim(x: Tensor<i32, N>, y: Out<i32, { N - count }>, count: usize) {
        y[[i]] = x[[i + count]];
    }
    check(|cases| {
        let (even, odd) = (array![1, 2, 3, 4], array![5, 6, 7]);
        cases.expect(
            [&even],
            |f, [x]| Ok([f.emit(pairs(x))?]),
            [&array![[1, 2], [3, 4]]],
        );
        cases.refuses(
            [&odd],
            |f, [x]| Ok([f.emit(pairs(x))?]),
            "is not its declared size `N * 2`",
        );
        cases.expect(
            [&even, &odd],
            |f, [a, b]| Ok([f.emit(join(a, b))?]),
            [&array![1, 2, 3, 4, 5, 6, 7]],
        );
        cases.expect([&even], |f, [x]| Ok([f.emit(trim(x, 3))?]), [&array![4]]);
        cases.refuses([&even], |f, [x]| Ok([f.emit(trim(x, 5))?]), "is negative");
    });
}

#[test]
fn a_passed_output_may_be_smaller_but_not_larger() {
    check(|cases| {
        let (x, window) = (array![1u8, 200, 3, 4, 9, 6], array![false, false]);
        cases.expect(
            [&x, &window],
            |f, [x, window]| Ok([f.emit(max_pool(x, window).stride(2))?]),
            [&array![200u8, 4, 9]],
        );
        cases.expect(
            [&x, &window, &array![255u8, 255]],
            |f, [x, window, y]| Ok([f.emit(max_pool(x, window).into(y))?]),
            [&array![200u8, 200]],
        );
        cases.refuses(
            [&x, &window],
            |f, [x, window]| Ok([f.emit(max_pool(x, window).into(x))?]),
            "passes the end of dimension 0",
        );
    });
}

#[test]
fn a_result_type_may_be_more_or_less_static_than_the_inputs() {
    #[op]
    fn stretch(x: Tensor<i32, N>, y: Out<i32, P>) {
        y[[i]] = x[[(2 * N - 1 - i) / 2]];
    }
    check(|cases| {
        let (x, y) = (array![1, 2, 3], array![3, 3, 2, 2, 1, 1]);
        for size in [6, DYNAMIC] {
            cases.expect(
                [&x],
                |f, [x]| Ok([f.emit(stretch(x).result(tensor::<i32>([size])))?]),
                [&y],
            );
        }
        cases.refuses(
            [&x],
            |f, [x]| Ok([f.emit(stretch(x).result(tensor::<i32>([7])))?]),
            "falls below zero",
        );
    });
}
