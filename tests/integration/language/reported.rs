//! Faults that users met in other tools.

use super::cases::{check, sample};
use super::ops::{conv_1d, conv_2d};
use opsmith::dialects::linalg;
use opsmith::ndarray::{Array4, arr0, array, s};
use opsmith::prelude::*;

#[test]
fn an_unsigned_cast_is_kept() {
    check(|cases| {
        let (a, b) = (array![[-2i16, -2]], array![[3i16], [3]]);
        for (cast, expected) in [(CastFn::RawUnsigned, 393_204), (CastFn::As, -12)] {
            cases.expect(
                [&a, &b],
                |f, [a, b]| {
                    let product = || linalg::matmul(a, b).cast(cast).result(scalar::<i32>());
                    Ok([f.emit(product())?, f.emit(product().named())?])
                },
                [&array![[expected]], &array![[expected]]],
            );
        }
        cases.expect(
            [&a.mapv(i16::cast_unsigned), &b.mapv(i16::cast_unsigned)],
            |f, [a, b]| Ok([f.emit(linalg::matmul(a, b).result(scalar::<i32>()).named())?]),
            [&array![[393_204]]],
        );
    });
}

#[test]
fn a_boolean_contraction_says_which_it_means() {
    #[op]
    fn contractions(
        a: Tensor<bool, M, K>,
        b: Tensor<bool, K, N>,
        or: Out<bool, M, N>,
        parity: Out<bool, M, N>,
    ) {
        or[[m, n]] |= any(|k| a[[m, k]] && b[[k, n]]);
        parity[[m, n]] = fold(false, |odd, k| odd ^ (a[[m, k]] & b[[k, n]]));
    }
    check(|cases| {
        cases.expect(
            [&array![[true, true]], &array![[true], [true]]],
            |f, [a, b]| f.emit(contractions(a, b)),
            [&array![[true]], &array![[false]]],
        );
    });
}

#[test]
fn a_complex_dot_product() {
    #[op]
    fn dot<T: Number>(a: Tensor<T, N>, b: Tensor<T, N>, c: Out<T>) {
        c[[]] += sum(|i| a[[i]] * b[[i]]);
    }
    check(|cases| {
        let (a, b) = (
            array![Complex32::new(1.0, 2.0)],
            array![Complex32::new(3.0, 4.0)],
        );
        cases.expect(
            [&a, &b],
            |f, [a, b]| Ok([f.emit(dot(a, b))?]),
            [&arr0(Complex32::new(-5.0, 10.0))],
        );
    });
}

#[test]
fn each_dimension_has_its_own_stride_and_dilation() {
    check(|cases| {
        cases.expect(
            [&array![1, 2, 3, 4, 5, 6, 7], &array![1, 10]],
            |f, [signal, taps]| Ok([f.emit(conv_1d(signal, taps).stride(2).dilation(3))?]),
            [&array![41, 63]],
        );
        let (image, filter) = (
            sample::<i32, _>((2, 9, 11, 3)),
            sample::<i32, _>((2, 3, 3, 5)),
        );
        let expected = Array4::from_shape_fn((2, 3, 3, 5), |(n, y, x, f)| {
            let window = image.slice(s![n, 2 * y..2 * y + 4;3, 3 * x..3 * x + 5;2, ..]);
            (&window * &filter.slice(s![.., .., .., f])).sum()
        });
        cases.expect(
            [&image, &filter],
            |f, [image, filter]| {
                Ok([f.emit(conv_2d(image, filter).strides([2, 3]).dilations([3, 2]))?])
            },
            [&expected],
        );
    });
}
