//! Reductions: their identities, their ranges, and how they nest.

use super::cases::{Cases, check, sample};
use super::number::{Number, for_types};
use opsmith::ndarray::{Array1, Array2, Axis, arr0, array};
use opsmith::prelude::*;

#[op]
fn ring<T: Number>(x: Tensor<T, N>, total: Out<T>, times: Out<T>) {
    total[[]] = sum(|i| x[[i]]);
    times[[]] = product(|i| x[[i]]);
}

#[op]
fn extremes<T: Real>(x: Tensor<T, N>, low: Out<T>, high: Out<T>) {
    low[[]] = min(|i| x[[i]]);
    high[[]] = max(|i| x[[i]]);
}

#[op]
fn places<T: Real>(x: Tensor<T, N>, low: Out<i64>, high: Out<i32>) {
    low[[]] = argmin(|i| x[[i]]);
    high[[]] = argmax(|i| x[[i]]);
}

#[test]
fn each_type_has_its_identities() {
    fn arithmetic<T: Number>(cases: &mut Cases) {
        for (values, total, times) in [(&[][..], 0.0, 1.0), (&[2.0, 3.0, 4.0], 9.0, 24.0)] {
            let x: Array1<T> = values.iter().copied().map(T::of).collect();
            cases.expect(
                [&x],
                |f, [x]| f.emit(ring(x)),
                [&arr0(T::of(total)), &arr0(T::of(times))],
            );
        }
    }
    fn order<T: Number>(cases: &mut Cases) {
        // An infinity saturates to the limit of an integer.
        let (least, greatest) = (T::of(f64::NEG_INFINITY), T::of(f64::INFINITY));
        cases.expect(
            [&Array1::<T>::default(0)],
            |f, [x]| f.emit(extremes(x)),
            [&arr0(greatest), &arr0(least)],
        );
        let x = array![least, greatest, greatest, least];
        cases.expect(
            [&x],
            |f, [x]| f.emit(extremes(x)),
            [&arr0(least), &arr0(greatest)],
        );
        cases.expect([&x], |f, [x]| f.emit(places(x)), [&arr0(0i64), &arr0(1)]);
    }
    check(|cases| {
        cases.dynamic = false;
        for_types!(arithmetic(cases): i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 Complex32 Complex64);
        for_types!(order(cases): i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64);
    });
}

#[test]
fn any_and_all() {
    #[op]
    fn truths(x: Tensor<bool, M, N>, some: Out<bool, M>, every: Out<bool, M>) {
        some[[m]] = any(|n| x[[m, n]]);
        every[[m]] = all(|n| x[[m, n]]);
    }
    check(|cases| {
        let x = Array2::from_shape_fn((3, 37), |(m, n)| [false, n == 35, true][m]);
        cases.expect(
            [&x],
            |f, [x]| f.emit(truths(x)),
            [&array![false, true, true], &array![false, false, true]],
        );
        cases.expect(
            [&Array2::<bool>::default((1, 0))],
            |f, [x]| f.emit(truths(x)),
            [&array![false], &array![true]],
        );
    });
}

#[test]
fn nan_wins_and_ties_go_to_the_first() {
    check(|cases| {
        let mut x = Array1::from_shape_fn(67, |i| ((i + 3) % 20) as f32);
        cases.expect([&x], |f, [x]| f.emit(places(x)), [&arr0(17i64), &arr0(16)]);
        (x[30], x[41]) = (f32::NAN, f32::NAN);
        cases.expect(
            [&x],
            |f, [x]| f.emit(extremes(x)),
            [&arr0(f32::NAN), &arr0(f32::NAN)],
        );
        cases.expect([&x], |f, [x]| f.emit(places(x)), [&arr0(30i64), &arr0(30)]);
        cases.refuses(
            [&Array1::<f32>::zeros(0)],
            |f, [x]| f.emit(places(x)),
            "has no best position",
        );
    });
}

#[test]
fn reductions_nest() {
    #[op]
    fn statistics(
        x: Tensor<i32, M, N>,
        minimax: Out<i32>,
        spread: Out<i32, M>,
        row: Out<i64>,
        total: Out<i32>,
    ) {
        minimax[[]] = min(|m| max(|n| x[[m, n]]));
        spread[[m]] = sum(|n| (x[[m, n]] - min(|k| x[[m, k]])).square()) + 1;
        row[[]] = argmax(|m| sum(|n| x[[m, n]]));
        total[[]] = sum(|m| sum(|n| x[[m, n]]));
    }
    check(|cases| {
        cases.expect(
            [&array![[1, 4, 2], [3, 3, 3]]],
            |f, [x]| f.emit(statistics(x)),
            [&arr0(3), &array![11, 1], &arr0(1i64), &arr0(16)],
        );
    });
}

#[test]
fn a_range_can_be_given() {
    #[op]
    fn ranges(
        x: Tensor<i32, N>,
        inner: Out<i32>,
        place: Out<i64>,
        count: Out<i32>,
        factorial: Out<i32>,
    ) {
        inner[[]] = sum(1..N - 1, |i| x[[i]]);
        place[[]] = argmax(1..N, |i| x[[i]]);
        count[[]] = sum(0..N, -1..2, |_i, _j| 1);
        factorial[[]] = product(1..=N, |i| i as i32);
    }
    check(|cases| {
        cases.expect(
            [&array![9, 2, 5, 1]],
            |f, [x]| f.emit(ranges(x)),
            [&arr0(7), &arr0(2i64), &arr0(12), &arr0(24)],
        );
        cases.expect(
            [&array![9, 2]],
            |f, [x]| f.emit(ranges(x)),
            [&arr0(0), &arr0(1i64), &arr0(6), &arr0(2)],
        );
    });
}

#[test]
fn fold_runs_in_order() {
    #[op]
    fn hashes(x: Tensor<i32, M, N>, rows: Out<i32, M>, whole: Out<i32>) {
        rows[[m]] = fold(m as i32, |hash, n| hash * 31 + x[[m, n]]);
        whole[[]] = fold(0, |hash, m, n| hash * 31 + x[[m, n]]);
    }
    #[op]
    fn follow(next: Tensor<i32, N>, end: Out<i32, N>, steps: usize) {
        end[[i]] = fold(i as i32, 0..steps, |at, _step| next[[at]]);
    }
    check(|cases| {
        let x = sample::<i32, _>((19, 37));
        let step = |hash: i32, value: &i32| hash.wrapping_mul(31).wrapping_add(*value);
        let rows: Array1<_> = x
            .axis_iter(Axis(0))
            .zip(0..)
            .map(|(row, m)| row.iter().fold(m, step))
            .collect();
        cases.expect(
            [&x],
            |f, [x]| f.emit(hashes(x)),
            [&rows, &arr0(x.iter().fold(0, step))],
        );
        cases.expect(
            [&array![1, 2, 0]],
            |f, [next]| Ok([f.emit(follow(next, 2))?]),
            [&array![2, 0, 1]],
        );
    });
}
