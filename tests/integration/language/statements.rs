//! Assignments, temporaries, `let`, conditionals and loop order.

use super::cases::{check, sample};
use opsmith::ndarray::{Array1, Array2, Axis, arr0, array};
use opsmith::prelude::*;

#[test]
fn assignment_overwrites_and_a_compound_one_accumulates() {
    #[op]
    fn totals(
        x: Tensor<i32, M, N>,
        set: Out<i32, M>,
        plus: Out<i32, M>,
        minus: Out<i32, M>,
        times: Out<i32, M>,
        bits: Out<i32, M>,
    ) {
        set[[m]] = sum(|n| x[[m, n]]);
        plus[[m]] += sum(|n| x[[m, n]]);
        minus[[m]] -= sum(|n| x[[m, n]]);
        times[[m]] *= sum(|n| x[[m, n]]);
        bits[[m]] &= x[[m, 0]];
    }
    check(|cases| {
        let (x, sums) = (array![[1, 2], [6, 4]], array![3, 10]);
        cases.expect(
            [&x],
            |f, [x]| f.emit(totals(x)),
            [&sums, &sums, &-&sums, &sums, &array![1, 6]],
        );
        cases.expect(
            [&x, &array![100, 3]],
            |f, [x, y]| f.emit(totals(x).into(y).into(y).into(y).into(y).into(y)),
            [
                &sums,
                &array![103, 13],
                &array![97, -7],
                &array![300, 30],
                &array![0, 2],
            ],
        );
        cases.expect(
            [&x, &sums],
            |f, [x, y]| f.emit(totals(x).into_times(y)),
            [&sums, &sums, &-&sums, &array![9, 100], &array![1, 6]],
        );
    });
}

#[test]
fn statements_run_in_order() {
    #[op]
    fn steps(x: Tensor<i32, N>, y: Out<i32, N>, z: Out<i32, N>) {
        y[[i]] = x[[i]] + 1;
        let first = y[[0]];
        let total = sum(|i| y[[i]]);
        kept[[i]] = y[[i]];
        y[[i]] = y[[i]] * 10 + kept[[N - 1 - i]];
        kept[[i]] += first;
        z[[i]] = kept[[i]] + total + y[[0]];
    }
    #[op]
    fn decay(x: Tensor<f32, N>, average: Out<f32, N>, rate: Scalar<f32>) {
        average[[i]] = average[[i]] * rate + x[[i]];
    }
    check(|cases| {
        cases.expect(
            [&array![1, 2, 3]],
            |f, [x]| f.emit(steps(x)),
            [&array![24, 33, 42], &array![37, 38, 39]],
        );
        let x = array![2f32, 4.];
        cases.expect(
            [&x],
            |f, [x]| Ok([f.emit(decay(x, 0.5).into(x))?, x]),
            [&array![3f32, 6.], &x],
        );
    });
}

#[test]
fn indices_and_sizes_are_values() {
    #[op]
    fn ramp<T: Num>(y: Out<T, M, N>) {
        y[[i, j]] = if i >= j {
            (i * N + j) as T
        } else {
            -(M as T) + true as T
        };
    }
    check(|cases| {
        cases.expect(
            [],
            |f, []| {
                Ok([
                    f.emit(ramp().result(tensor::<f32>([3, 2])))?,
                    f.emit(ramp().result(tensor::<i8>([1, 2])))?,
                ])
            },
            [&array![[0f32, -2.], [2., 3.], [4., 5.]], &array![[0i8, 0]]],
        );
    });
}

#[test]
fn conditionals() {
    #[op]
    fn classify(x: Tensor<i32, N>, sign: Out<i32, N>, name: Out<u8, N>, edge: Out<bool, N>) {
        sign[[i]] = if x[[i]] < 0 {
            -1
        } else if x[[i]] == 0 {
            0
        } else {
            1
        };
        name[[i]] = match x[[i]] {
            -5 | 0 => 10,
            2 => 20,
            _ => 255,
        };
        edge[[i]] = !(i > 0 && i < N - 1) || x[[i]] == 2;
    }
    check(|cases| {
        cases.expect(
            [&array![-5, 0, 2, 7]],
            |f, [x]| f.emit(classify(x)),
            [
                &array![-1, 0, 1, 1],
                &array![10u8, 10, 20, 255],
                &array![true, false, true, true],
            ],
        );
    });
}

#[test]
fn a_reduction_can_be_broadcast_or_kept_as_a_unit_dimension() {
    #[op]
    fn spread(x: Tensor<i32, M, N>, kept: Out<i32, M, 1>, wide: Out<i32, M, N>, all: Out<i32>) {
        kept[[m, 0]] = sum(|n| x[[m, n]]);
        wide[[m, j]] = sum(|n| x[[m, n]]);
        all[[]] = sum(|m, n| x[[m, n]]);
    }
    check(|cases| {
        let x = sample::<i32, _>((3, 5));
        let kept = x.sum_axis(Axis(1)).insert_axis(Axis(1));
        cases.expect(
            [&x],
            |f, [x]| f.emit(spread(x)),
            [
                &kept,
                &(Array2::<i32>::zeros((3, 5)) + &kept),
                &arr0(x.sum()),
            ],
        );
    });
}

#[test]
fn loop_order_does_not_change_the_result() {
    #[op(loops(k, n, m))]
    fn product(a: Tensor<i32, M, K>, b: Tensor<i32, K, N>, c: Out<i32, M, N>) {
        c[[m, n]] = sum(|k| a[[m, k]] * b[[k, n]]) + (10 * m + n) as i32;
    }
    check(|cases| {
        let (a, b) = (sample::<i32, _>((3, 5)), sample::<i32, _>((5, 9)));
        let places = Array2::from_shape_fn((3, 9), |(m, n)| (10 * m + n) as i32);
        cases.expect(
            [&a, &b],
            |f, [a, b]| Ok([f.emit(product(a, b))?]),
            [&(a.dot(&b) + places)],
        );
    });
}

#[test]
fn the_remedy_for_a_recurrence_is_a_running_total() -> Result<()> {
    #[op]
    fn running(x: Tensor<f32, N>, y: Out<f32, N>) {
        y[[i]] = sum(|j| if j <= i { x[[j]] } else { 0 });
    }

    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([4])], |f, [x]| {
        Ok([f.emit(running(x))?])
    })?;
    for program in crate::support::both_paths(&module) {
        let y: Array1<f32> = program.call("f", &array![1f32, 2., 3., 4.])?;
        assert_eq!(y, array![1., 3., 6., 10.]);
    }
    Ok(())
}
