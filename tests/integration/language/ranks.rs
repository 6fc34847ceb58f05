//! `[B]` and `..`: one op at any rank.

use super::cases::{check, sample};
use super::ops::{add, relu};
use opsmith::dialects::linalg;
use opsmith::ndarray::{Axis, arr0, array};
use opsmith::prelude::*;

#[test]
fn any_number_of_leading_dimensions() {
    #[op]
    fn totals(
        x: Tensor<f32, [B], N>,
        rows: Out<f32, [B]>,
        columns: Out<f32, N>,
        moved: Out<f32, N, [B]>,
    ) {
        rows[[..]] = sum(|n| x[[.., n]]);
        columns[[n]] = sum(|..| x[[.., n]]);
        moved[[n, ..]] = x[[.., n]];
    }
    check(|cases| {
        for shape in [&[][..], &[5], &[2, 1, 3, 9], &[2, 0]] {
            let x = sample::<f32, _>(shape);
            cases.expect(
                [&x],
                |f, [x]| Ok([f.emit(relu(x))?]),
                [&x.mapv(|value| value.max(0.0))],
            );
            let Some(last) = shape.len().checked_sub(1) else {
                continue;
            };
            let columns = (0..last).fold(x.clone(), |rest, _| rest.sum_axis(Axis(0)));
            let moved = x
                .clone()
                .permuted_axes([last].into_iter().chain(0..last).collect::<Vec<_>>());
            cases.expect(
                [&x],
                |f, [x]| f.emit(totals(x)),
                [&x.sum_axis(Axis(last)), &columns, &moved],
            );
        }
    });
}

#[test]
fn scalars_and_tensors_with_no_dimensions_are_broadcast() {
    check(|cases| {
        let (x, one) = (array![[1, 2], [3, 4]], arr0(10));
        cases.expect(
            [&x, &one],
            |f, [x, one]| {
                Ok([
                    f.emit(add(one, x))?,
                    f.emit(add(x, 10))?,
                    f.emit(add(one, one))?,
                    f.emit(add(one, 1).into(x))?,
                ])
            },
            [
                &(&x + 10),
                &(&x + 10),
                &arr0(20),
                &array![[11, 11], [11, 11]],
            ],
        );
        cases.expect(
            [&x],
            |f, [x]| Ok([f.emit(linalg::fill(7).into(x))?]),
            [&array![[7, 7], [7, 7]]],
        );
        cases.refuses(
            [&x, &array![[1], [2]]],
            |f, [a, b]| Ok([f.emit(add(a, b))?]),
            "size `B[1]`",
        );
    });
}
