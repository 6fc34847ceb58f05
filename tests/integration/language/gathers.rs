//! Reads at computed places, padded reads, and what a branch guards.

use super::cases::check;
use super::ops::{embed, padded};
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;

#[op]
fn take<T, I: Integer>(x: Tensor<T, W>, ids: Tensor<I, N>, y: Out<T, N>) {
    y[[n]] = x[[ids[[n]]]];
}

#[test]
fn a_gather_is_checked() {
    check(|cases| {
        let x = Array1::from_iter(0..256);
        cases.expect(
            [&x, &array![255u8, 0, 128]],
            |f, [x, ids]| Ok([f.emit(take(x, ids))?]),
            [&array![255, 0, 128]],
        );
        cases.expect(
            [&x, &array![2, 0, 1]],
            |f, [x, ids]| Ok([f.emit(take(x, take(ids, ids)))?]),
            [&array![1, 2, 0]],
        );
        let message = |index: i64| {
            format!(
                "`take`: `x` is read out of range in dimension 0: the index is {index}, but the size is 256"
            )
        };
        cases.fails(
            [&x, &array![-1i8]],
            |f, [x, ids]| Ok([f.emit(take(x, ids))?]),
            &message(-1),
        );
        for id in [256, 1 << 32, u64::MAX] {
            cases.fails(
                [&x, &array![0, id]],
                |f, [x, ids]| Ok([f.emit(take(x, ids))?]),
                &message(id as i64),
            );
        }
    });
}

#[test]
fn only_the_branch_taken_can_fail() {
    #[op]
    fn bag(table: Tensor<i32, V, D>, ids: Tensor<i64, N>, y: Out<i32, N>) {
        y[[n]] = if ids[[n]] >= 0 {
            sum(|d| table[[ids[[n]], d]])
        } else {
            -1
        };
    }
    #[op]
    fn divides(a: Tensor<i32, N>, b: Tensor<i32, N>, exact: Out<bool, N>, ratio: Out<i32, N>) {
        exact[[i]] = b[[i]] != 0 && a[[i]] % b[[i]] == 0;
        ratio[[i]] = {
            let quotient = a[[i]] / b[[i]];
            if b[[i]] == 0 { 0 } else { quotient }
        };
    }
    check(|cases| {
        let (table, ids) = (array![[1f32, 2.], [3., 4.]], array![1, i64::MIN, 0]);
        cases.expect(
            [&table, &ids],
            |f, [table, ids]| Ok([f.emit(embed(table, ids))?]),
            [&array![[3f32, 4.], [0., 0.], [1., 2.]]],
        );
        cases.expect(
            [&Array2::<f32>::zeros((0, 2)), &array![-1i64]],
            |f, [table, ids]| Ok([f.emit(embed(table, ids))?]),
            [&array![[0f32, 0.]]],
        );
        cases.fails(
            [&table, &array![2i64]],
            |f, [table, ids]| Ok([f.emit(embed(table, ids))?]),
            "`table` is read out of range",
        );
        cases.expect(
            [&array![[1, 2], [3, 4]], &ids],
            |f, [table, ids]| Ok([f.emit(bag(table, ids))?]),
            [&array![7, -1, 3]],
        );
        cases.expect(
            [&array![6, 6, 7], &array![3, 0, 2]],
            |f, [a, b]| f.emit(divides(a, b)),
            [&array![true, false, false], &array![2, 0, 3]],
        );
    });
}

#[test]
fn padded_and_unwrapped_reads() {
    #[op]
    fn frame(x: Tensor<i32, H, W>, y: Out<i32, { H + 2 }, { W + 1 }>, value: Scalar<i32>) {
        y[[i, j]] = x.get([i - 1, j]).unwrap_or(value);
    }
    #[op]
    fn look_up(x: Tensor<i32, W>, ids: Tensor<i32, N>, y: Out<i32, N>) {
        y[[n]] = x.get([ids[[n]]]).unwrap_or(-1);
    }
    #[op]
    fn squares(x: Tensor<i32, W>, y: Out<i32, 3>) {
        y[[i]] = x.get([i * i]).unwrap();
    }
    check(|cases| {
        let x = array![1, 2, 3, 4, 5];
        cases.expect(
            [&x, &array![100, 10, 1]],
            |f, [x, taps]| Ok([f.emit(padded(x, taps))?]),
            [&array![12, 123, 234, 345, 450]],
        );
        cases.expect(
            [&array![[1, 2]]],
            |f, [x]| Ok([f.emit(frame(x, 9))?]),
            [&array![[9, 9, 9], [1, 2, 9], [9, 9, 9]]],
        );
        cases.expect(
            [&Array2::<i32>::zeros((0, 0))],
            |f, [x]| Ok([f.emit(frame(x, 9))?]),
            [&array![[9], [9]]],
        );
        cases.expect(
            [&x, &array![-1, 4, 5]],
            |f, [x, ids]| Ok([f.emit(look_up(x, ids))?]),
            [&array![-1, 5, -1]],
        );
        cases.expect([&x], |f, [x]| Ok([f.emit(squares(x))?]), [&array![1, 2, 5]]);
        cases.fails(
            [&array![1, 2, 3, 4]],
            |f, [x]| Ok([f.emit(squares(x))?]),
            "`x` is read out of range",
        );
    });
}

#[test]
fn a_branch_guards_the_reductions_inside_it() {
    #[op]
    fn shares(
        x: Tensor<i32, N>,
        by: Tensor<i32, M>,
        top: Out<i32, M>,
        place: Out<i64, M>,
        folded: Out<i32, M>,
    ) {
        top[[m]] = if by[[m]] == 0 {
            0
        } else {
            max(|n| x[[n]] / by[[m]] + sum(|k| x[[k]] % by[[m]]))
        };
        place[[m]] = if by[[m]] == 0 {
            -1
        } else {
            argmax(|n| x[[n]] / by[[m]])
        };
        folded[[m]] = if by[[m]] == 0 {
            0
        } else {
            fold(90 / by[[m]], |rest, n| rest / by[[m]] + x[[n]])
        };
    }
    check(|cases| {
        cases.expect(
            [&array![4, 9], &array![3, 0, -1]],
            |f, [x, by]| f.emit(shares(x, by)),
            [&array![4, 0, -4], &array![1i64, -1, 0], &array![13, 0, -85]],
        );
    });
}
