//! `sort`, `sort_descending` and `topk`.

use super::forms::{at_sizes, in_every_form, random};
use super::number::Number;
use opsmith::ndarray::{Array1, Array2, Axis, array, s};
use opsmith::prelude::*;
use std::cmp::Ordering;

/// Each lane along `axis` in order, and where each element was.
fn sorted<T: Number>(
    x: &Array2<T>,
    axis: usize,
    compare: impl Fn(T, T) -> Ordering,
) -> (Array2<T>, Array2<i64>) {
    let (mut values, mut places) = (x.clone(), Array2::zeros(x.dim()));
    for (mut lane, mut places) in values
        .lanes_mut(Axis(axis))
        .into_iter()
        .zip(places.lanes_mut(Axis(axis)))
    {
        let mut pairs = Vec::from_iter(lane.iter().copied().zip(0..));
        pairs.sort_by(|left, right| compare(left.0, right.0));
        for (position, pair) in pairs.into_iter().enumerate() {
            (lane[position], places[position]) = pair;
        }
    }
    (values, places)
}

#[test]
fn a_sort_is_stable_and_nan_is_greatest() {
    #[dialect]
    mod home {
        #[op]
        fn order<T: Real>(
            x: Tensor<T, M, N>,
            up: Out<T, M, N>,
            from: Out<i64, M, N>,
            down: Out<i64, M, N>,
        ) {
            let (values, places) = x.sort(1);
            up[[m, n]] = values[[m, n]];
            from[[m, n]] = places[[m, n]] as i64;
            down[[m, n]] = x.sort_descending(0).1[[m, n]] as i64;
        }
    }
    at_sizes::<home::order, _>(
        &[(5, 37), (1, 1), (0, 3), (3, 0), (70, 300)],
        |op, shape| {
            let special = [
                f32::NAN,
                -f32::NAN,
                f32::INFINITY,
                f32::NEG_INFINITY,
                -0.0,
                0.0,
                1.0,
                -2.0,
            ];
            let x = random::<usize, _>(shape, 0..8).mapv(|choice| special[choice]);
            let compare = |a: f32, b: f32| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
            let ((up, from), (_, down)) =
                (sorted(&x, 1, compare), sorted(&x, 0, |a, b| compare(b, a)));
            op.tolerance = 0.0;
            op.gives(&[&x], &[&up, &from, &down]);
            let x = random::<u8, _>(shape, 120..136);
            let ((up, from), (_, down)) = (
                sorted(&x, 1, |a, b| a.cmp(&b)),
                sorted(&x, 0, |a, b| b.cmp(&a)),
            );
            op.is_static = false;
            op.gives(&[&x], &[&up, &from, &down]);
        },
    );
}

#[test]
fn topk_takes_the_first_of_the_greatest() {
    #[dialect]
    mod home {
        #[op]
        fn top<T: Real>(
            x: Tensor<T, [B], N>,
            best: Out<T, [B], { k }>,
            place: Out<i64, [B], { k }>,
            k: usize,
        ) {
            let (values, places) = x.topk(k, -1);
            best[[.., i]] = values[[.., i]];
            place[[.., i]] = places[[.., i]] as i64;
        }
    }
    let sizes = [(3, 20), (0, 20), (20, 20), (7, 900), (60, 900), (0, 900)];
    at_sizes::<home::top, _>(&sizes, |op, (k, length)| {
        let x = random::<i32, _>((4, length), -5..5);
        let (best, place) = sorted(&x, 1, |a, b| b.cmp(&a));
        let (best, place) = (
            best.slice(s![.., ..k]).to_owned(),
            place.slice(s![.., ..k]).to_owned(),
        );
        op.attributes = vec![("k", (k as i64).into())];
        op.gives(&[&x], &[&best, &place]);
        if k == 3 {
            op.fails(
                &[&Array2::<i32>::zeros((4, 2))],
                &[&best, &place],
                "`topk` takes more elements",
            );
            let halves = |x: Array1<f32>| x.mapv(f16::from_f32);
            op.gives(
                &[&halves(array![1., 7., -3., 7.])],
                &[&halves(array![7., 7., 1.]), &array![1i64, 3, 0]],
            );
        }
    });
}

#[test]
fn a_sort_feeds_a_scatter_and_a_scan() {
    #[dialect]
    mod home {
        #[op]
        fn ranks(x: Tensor<i32, N>, rank: Out<i32, N>, total: Out<i32, N>) {
            size[[n]] = x[[n]].abs();
            let (values, places) = size.sort(0);
            rank[[places[[n]]]] = n as i32;
            total[[n]] = total.get([n - 1]).unwrap_or(0) + values[[n]] + size[[n]] * 100;
        }
    }
    in_every_form::<home::ranks>(|op| {
        op.gives(
            &[&array![-5, 1, 3]],
            &[&array![2, 0, 1], &array![501, 604, 909]],
        );
    });
}
