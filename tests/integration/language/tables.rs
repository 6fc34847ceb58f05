//! Tables of literals, tuples, and saturating arithmetic.

use super::forms::{at_sizes, in_every_form, random};
use opsmith::ndarray::{Array1, Array2, arr0, array};
use opsmith::prelude::*;

#[test]
fn a_table_lends_its_sizes() {
    #[dialect]
    mod home {
        #[op]
        fn sobel<T: Real>(x: Tensor<T, H, W>, y: Out<T, H, W>) {
            let taps = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]];
            y[[h, w]] =
                sum(|i, j| taps[i][j] as T * x.get([h + i - 1, w + j - 1]).unwrap_or(0 as T));
        }
    }
    in_every_form::<home::sobel>(|op| {
        let (x, y) = (
            array![[1, 2, 4], [8, 16, 32]],
            array![[20, 30, -20], [34, 51, -34]],
        );
        op.gives(&[&x], &[&y]);
        op.gives(&[&x.mapv(f64::from)], &[&y.mapv(f64::from)]);
    });
}

#[test]
fn a_table_is_looked_up_by_data() {
    #[dialect]
    mod home {
        #[op]
        fn decode(code: Tensor<i8, N>, other: Scalar<f32>, y: Out<f32, N>, odd: Out<bool, N>) {
            y[[n]] = [0.5, -1.0, other, other * 2.0][code[[n]]];
            odd[[n]] = [false, true, false, true][code[[n]]];
        }
    }
    in_every_form::<home::decode>(|op| {
        let (y, odd) = (
            array![14f32, 0.5, -1., 7.],
            array![true, false, true, false],
        );
        op.gives(&[&array![3i8, 0, 1, 2], &arr0(7f32)], &[&y, &odd]);
        for outside in [4i8, -1] {
            op.fails(
                &[&array![0, 0, outside, 0], &arr0(7f32)],
                &[&y, &odd],
                "is read out of range",
            );
        }
    });
}

#[test]
fn a_fold_carries_a_tuple() {
    #[dialect]
    mod home {
        #[op]
        fn records(
            x: Tensor<f32, M, N>,
            top: Out<f32, M, N>,
            place: Out<i32, M, N>,
            spread: Out<f32, M>,
        ) {
            top[[m, i]] = fold((f32::NEG_INFINITY, -1), 0..=i, |(best, at), j| {
                if x[[m, j]] > best {
                    (x[[m, j]], j as i32)
                } else {
                    (best, at)
                }
            })
            .0;
            place[[m, i]] = {
                let (_, at) = fold((f32::NEG_INFINITY, -1), 0..=i, |(best, at), j| {
                    if x[[m, j]] > best {
                        (x[[m, j]], j as i32)
                    } else {
                        (best, at)
                    }
                });
                at
            };
            spread[[m]] = {
                let ((a, b), count) = fold(((0.0, 1.0), 0u8), |((a, b), count), n| {
                    ((b, a + x[[m, n]]), count + 1)
                });
                a - 2.0 * b + count as f32
            };
        }
    }
    at_sizes::<home::records, _>(&[(19, 7), (1, 1), (2, 0), (0, 2)], |op, (m, n)| {
        let x = random::<f32, _>((m, n), -9..9);
        let best = |(m, i)| (0..=i).fold(0, |at, j| if x[[m, j]] > x[[m, at]] { j } else { at });
        let top = Array2::from_shape_fn((m, n), |at| x[[at.0, best(at)]]);
        let place = Array2::from_shape_fn((m, n), |at| best(at) as i32);
        let spread = Array1::from_shape_fn(m, |m| {
            let (a, b) = x.row(m).iter().fold((0.0, 1.0), |(a, b), x| (b, a + x));
            a - 2.0 * b + n as f32
        });
        op.gives(&[&x], &[&top, &place, &spread]);
    });
}

#[test]
fn a_tuple_serves_several_statements() {
    #[dialect]
    mod home {
        #[op]
        fn normalise(x: Tensor<i32, N>, y: Out<i32, N>, range: Out<i32>) {
            let (low, high) = fold((i32::MAX, i32::MIN), |ends, n| {
                (ends.0.min(x[[n]]), ends.1.max(x[[n]]))
            });
            y[[n]] = x[[n]] - low;
            range[[]] = high - low;
        }
    }
    in_every_form::<home::normalise>(|op| {
        op.gives(&[&array![4, -2, 9]], &[&array![6, 0, 11], &arr0(11)]);
    });
}

#[test]
fn arithmetic_saturates() {
    #[dialect]
    mod home {
        #[op]
        fn saturate<T: Integer>(
            x: Tensor<T, N>,
            y: Out<T, N, N, 3>,
            narrow: Out<i8, N>,
            unsigned: Out<u32, N>,
        ) {
            y[[i, j, k]] = match k {
                0 => x[[i]].saturating_add(x[[j]]),
                1 => x[[i]].saturating_sub(x[[j]]),
                _ => x[[i]].saturating_mul(x[[j]]),
            };
            narrow[[i]] = saturating_cast::<i8>(x[[i]]);
            unsigned[[i]] = saturating_cast::<u32>(x[[i]]);
        }
        #[op]
        fn negate(x: Tensor<i8, N>, negative: Out<i8, N>, size: Out<i8, N>) {
            negative[[i]] = x[[i]].saturating_neg();
            size[[i]] = x[[i]].saturating_abs();
        }
    }
    in_every_form::<home::saturate>(|op| {
        op.is_static = false;
        macro_rules! with {
            ($($of:ident)*) => {$(
                let (root, minus) = ((1 as $of) << ($of::BITS / 2), |x: $of| x.wrapping_neg());
                let x = array![$of::MIN, $of::MIN + 1, $of::MIN / 2, minus(root), minus(2), minus(1), 0, 1, 2, root / 2, root - 1, root, $of::MAX / 2, $of::MAX / 2 + 1, $of::MAX];
                let steps = [$of::saturating_add, $of::saturating_sub, $of::saturating_mul];
                let y = opsmith::ndarray::Array3::from_shape_fn((15, 15, 3), |(i, j, k)| steps[k](x[i], x[j]));
                let narrow = x.mapv(|x| i128::from(x).clamp(-128, 127) as i8);
                let unsigned = x.mapv(|x| i128::from(x).clamp(0, u32::MAX.into()) as u32);
                op.gives(&[&x], &[&y, &narrow, &unsigned]);
            )*};
        }
        with!(i8 u8 i32 u32 i64 u64);
    });
    in_every_form::<home::negate>(|op| {
        let x = Array1::from_iter(i8::MIN..=i8::MAX);
        op.gives(
            &[&x],
            &[&x.mapv(i8::saturating_neg), &x.mapv(i8::saturating_abs)],
        );
    });
}
