//! Reads beyond the ends of a dimension.

use super::forms::{at_sizes, in_every_form, random};
use opsmith::ndarray::{Array1, Array2, Array3, array};
use opsmith::prelude::*;

#[dialect]
mod imaging {
    #[op]
    fn blur(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
        let wide: Tensor<u16, H, W, C>;
        wide[[h, w, c]] = sum(|j| [1, 4, 6, 4, 1][j] * x.clamped([h, w + j - 2, c]) as u16);
        y[[h, w, c]] =
            ((sum(|i| [1, 4, 6, 4, 1][i] * wide.clamped([h + i - 2, w, c])) + 128) >> 8) as u8;
    }
}

pub fn clamped(position: i64, size: usize) -> usize {
    position.clamp(0, size as i64 - 1) as usize
}

pub fn mirrored(mut position: i64, size: usize) -> usize {
    let last = size as i64 - 1;
    while last > 0 && !(0..=last).contains(&position) {
        position = if position < 0 {
            -position
        } else {
            2 * last - position
        };
    }
    clamped(position, size)
}

pub fn wrapped(position: i64, size: usize) -> usize {
    position.rem_euclid(size as i64) as usize
}

#[test]
fn a_blur_repeats_the_edge() {
    at_sizes::<imaging::blur, _>(
        &[(6, 19, 3), (1, 1, 1), (0, 2, 3), (2, 0, 3), (90, 130, 4)],
        |op, shape| {
            let (x, taps) = (random::<u8, _>(shape, 0..256), [1, 4, 6, 4, 1]);
            let y = Array3::from_shape_fn(shape, |(h, w, c)| {
                let mut total = 128;
                for (i, j) in opsmith::ndarray::indices((5, 5)) {
                    let at = [
                        clamped((h + i) as i64 - 2, shape.0),
                        clamped((w + j) as i64 - 2, shape.1),
                        c,
                    ];
                    total += taps[i] * taps[j] * u32::from(x[at]);
                }
                (total >> 8) as u8
            });
            op.gives(&[&x], &[&y]);
        },
    );
}

#[test]
fn each_border_reaches_any_distance() {
    #[dialect]
    mod home {
        #[op]
        fn extend(
            x: Tensor<i16, N>,
            at: Tensor<i8, M>,
            near: Out<i16, 3, { N + 14 }>,
            far: Out<i16, 3, M>,
        ) {
            near[[0, i]] = x.clamped([i - 7]);
            near[[1, i]] = x.mirrored([i - 7]);
            near[[2, i]] = x.wrapped([i - 7]);
            far[[0, m]] = x.clamped([at[[m]]]);
            far[[1, m]] = x.mirrored([at[[m]]]);
            far[[2, m]] = x.wrapped([at[[m]]]);
        }
    }
    at_sizes::<home::extend, _>(&[3, 1, 2, 40], |op, n| {
        let (x, at) = (
            random::<i16, _>(n, -999..999),
            random::<i8, _>(50, -128..128),
        );
        let borders = [clamped, mirrored, wrapped];
        let near = Array2::from_shape_fn((3, n + 14), |(border, i)| {
            x[borders[border](i as i64 - 7, n)]
        });
        let far = Array2::from_shape_fn((3, 50), |(border, m)| x[borders[border](at[m].into(), n)]);
        op.gives(&[&x, &at], &[&near, &far]);
        let outputs = [14, 50].map(|size| Array2::<i16>::zeros((3, size)));
        op.fails(
            &[&Array1::<i16>::zeros(0), &at],
            &[&outputs[0], &outputs[1]],
            "`x` is empty",
        );
    });
}

#[test]
fn a_guarded_read_lends_its_range() {
    #[dialect]
    mod home {
        #[op]
        fn shift(x: Tensor<f32, H, W>, y: Out<f32, H, W>) {
            t[[h, w]] = x.get([h, w - 1]).unwrap_or(0.0);
            u[[h, w]] = t.wrapped([h + 1, w]);
            y[[h, w]] = u[[h, w]];
        }
    }
    in_every_form::<home::shift>(|op| {
        op.gives(
            &[&array![[1f32, 2.], [3., 4.]]],
            &[&array![[0f32, 3.], [0., 1.]]],
        );
    });
}
