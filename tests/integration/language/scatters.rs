//! Data, scalar operands and affine expressions as subscripts on the left.

use super::forms::{at_sizes, in_every_form, random};
use opsmith::ndarray::{Array1, Array2, Array3, arr0, array, s};
use opsmith::prelude::*;

#[dialect]
pub mod scattering {
    #[op]
    fn histogram(x: Tensor<u8, H, W>, count: Out<i32, 256>) {
        count[[x[[h, w]]]] += 1;
    }

    #[op]
    fn segment_sum<T: Float>(x: Tensor<T, N, D>, segment: Tensor<i32, N>, y: Out<T, S, D>) {
        y[[segment[[n]], d]] += x[[n, d]];
    }

    #[op]
    fn append<T: Float>(row: Tensor<T, H, D>, at: Scalar<usize>, cache: Out<T, H, S, D>) {
        cache[[h, at, d]] = row[[h, d]];
    }

    #[op]
    fn interleave<T: Real>(even: Tensor<T, N>, odd: Tensor<T, N>, y: Out<T, { 2 * N }>) {
        y[[2 * i]] = even[[i]];
        y[[2 * i + 1]] = odd[[i]];
    }
}

#[test]
fn a_histogram_counts() {
    at_sizes::<scattering::histogram, _>(&[(7, 19), (0, 3), (1, 1), (300, 500)], |op, shape| {
        let (x, mut count) = (random::<u8, _>(shape, 0..256), Array1::<i32>::zeros(256));
        x.for_each(|&x| count[usize::from(x)] += 1);
        op.gives(&[&x], &[&count]);
        op.is_static = false;
        op.updates(&[&x], &[&count], &[&(&count * 2)]);
    });
}

#[test]
fn segments_are_summed() {
    let sizes = [(9, 21, 4), (0, 3, 0), (1, 1, 1), (4, 0, 2), (700, 300, 5)];
    at_sizes::<scattering::segment_sum, _>(&sizes, |op, (n, d, count)| {
        let (x, segment) = (
            random::<f32, _>((n, d), -9..9),
            random::<i32, _>(n, 0..count as i64),
        );
        let before = random::<f32, _>((count, d), -9..9);
        let mut after = before.clone();
        for ((n, d), x) in x.indexed_iter() {
            after[[segment[n] as usize, d]] += x;
        }
        op.updates(&[&x, &segment], &[&before], &[&after]);
        if n == 9 {
            op.gives_types = true;
            op.gives(&[&x, &segment], &[&(after - &before)]);
            for outside in [-1, 4, i32::MIN] {
                let message = "`y` is written out of range in dimension 0";
                op.fails(&[&x, &Array1::from_elem(n, outside)], &[&before], message);
            }
        }
    });
}

#[test]
fn append_touches_one_row() {
    at_sizes::<scattering::append, _>(&[(3, 5, 17), (1, 1, 1), (0, 2, 3)], |op, (h, length, d)| {
        let (row, before) = (
            random::<f32, _>((h, d), -9..9),
            random::<f32, _>((h, length, d), -9..9),
        );
        for at in 0..length {
            let mut after = before.clone();
            after.slice_mut(s![.., at, ..]).assign(&row);
            op.updates(&[&row, &arr0(at)], &[&before], &[&after]);
        }
        for at in [length, usize::MAX].into_iter().filter(|_| h > 0) {
            op.fails(
                &[&row, &arr0(at)],
                &[&before],
                "`cache` is written out of range in dimension 1",
            );
        }
    });
}

#[test]
fn strands_fill_an_output() {
    at_sizes::<scattering::interleave, _>(&[19, 0, 1, 1000], |op, n| {
        let parts = [(); 2].map(|()| random::<i16, _>(n, -99..99));
        let y = Array1::from_shape_fn(2 * n, |i| parts[i % 2][i / 2]);
        op.gives(&[&parts[0], &parts[1]], &[&y]);
    });
}

#[test]
fn what_no_statement_writes_is_zero_or_kept() {
    #[dialect]
    mod home {
        #[op]
        fn place(
            x: Tensor<i8, N>,
            sparse: Out<i8, { 3 * N }>,
            diagonal: Out<i8, N, N>,
            back: Out<i8, { N + 2 }>,
        ) {
            sparse[[3 * i + 1]] = x[[i]];
            diagonal[[i, i]] = x[[i]];
            back[[N - i]] = x[[i]];
        }
    }
    at_sizes::<home::place, _>(&[5, 0, 1], |op, n| {
        let x = random::<i8, _>(n, 1..99);
        let all = |rest: i8| {
            (
                Array1::from_elem(3 * n, rest),
                Array2::from_elem((n, n), rest),
                Array1::from_elem(n + 2, rest),
            )
        };
        let [zeros, sevens] = [0, 7].map(|rest| {
            let mut y = all(rest);
            for i in 0..n {
                (y.0[3 * i + 1], y.1[[i, i]], y.2[n - i]) = (x[i], x[i], x[i]);
            }
            y
        });
        op.gives(&[&x], &[&zeros.0, &zeros.1, &zeros.2]);
        let before = all(7);
        op.updates(
            &[&x],
            &[&before.0, &before.1, &before.2],
            &[&sevens.0, &sevens.1, &sevens.2],
        );
    });
}

#[test]
fn the_last_write_stays() {
    #[dialect]
    mod home {
        #[op]
        fn last(
            x: Tensor<i32, M, N>,
            at: Tensor<u8, M, N>,
            y: Out<i32, 4>,
            rows: Out<i32, { M + N }>,
            columns: Out<i32, { M + N }>,
        ) {
            y[[at[[m, n]]]] = x[[m, n]];
            rows[[m + n]] = x[[m, n]];
            columns[[n + m]] = x[[m, n]];
        }
    }
    at_sizes::<home::last, _>(&[(5, 19), (1, 1), (0, 2), (200, 300)], |op, (m, n)| {
        let (x, at) = (
            random::<i32, _>((m, n), -99..99),
            random::<u8, _>((m, n), 0..4),
        );
        let [mut y, mut rows, mut columns] = [4, m + n, m + n].map(Array1::<i32>::zeros);
        for ((m, n), &x) in x.indexed_iter() {
            (y[usize::from(at[[m, n]])], rows[m + n]) = (x, x);
        }
        for ((n, m), &x) in x.t().indexed_iter() {
            columns[n + m] = x;
        }
        op.gives(&[&x, &at], &[&y, &rows, &columns]);
    });
}

macro_rules! accumulations {
    ($($name:ident: $of:ident from $identity:expr, $step:expr, $body:tt)*) => {$(
        #[test]
        fn $name() {
            accumulations!(@op $of $body);
            let step: fn($of, $of) -> $of = $step;
            in_every_form::<home::scatter>(|op| {
                let (x, at) = (random::<$of, _>((9, 19), 1..120), random::<i64, _>(9, 0..3));
                let mut y = Array2::<$of>::from_elem((4, 19), $identity);
                for ((n, d), &x) in x.indexed_iter() {
                    let element = &mut y[[at[n] as usize, d]];
                    *element = step(*element, x);
                }
                (op.identity, op.is_static) = ($identity as f64, false);
                op.gives(&[&x, &at], &[&y]);
            });
        }
    )*};
    (@op $of:ident $body:tt) => {
        #[dialect]
        mod home {
            #[op]
            fn scatter(x: Tensor<$of, N, D>, at: Tensor<i64, N>, y: Out<$of, 4, D>) $body
        }
    };
}
accumulations! {
    a_scatter_adds: u8 from 0, u8::wrapping_add, { y[[at[[n]], d]] += x[[n, d]]; }
    a_scatter_subtracts: i16 from 0, i16::wrapping_sub, { y[[at[[n]], d]] -= x[[n, d]]; }
    a_scatter_multiplies: i32 from 1, i32::wrapping_mul, { y[[at[[n]], d]] *= x[[n, d]]; }
    a_scatter_divides: f64 from 1.0, |y, x| y / x, { y[[at[[n]], d]] /= x[[n, d]]; }
    a_scatter_clears_bits: u8 from 255, |y, x| y & x, { y[[at[[n]], d]] &= x[[n, d]]; }
    a_scatter_sets_bits: i8 from 0, |y, x| y | x, { y[[at[[n]], d]] |= x[[n, d]]; }
    a_scatter_flips_bits: u64 from 0, |y, x| y ^ x, { y[[at[[n]], d]] ^= x[[n, d]]; }
    a_scatter_takes_the_greatest: f32 from f32::NEG_INFINITY, f32::max, { y[[at[[n]], d]].max_assign(x[[n, d]]); }
    a_scatter_takes_the_least: u16 from u16::MAX, u16::min, { y[[at[[n]], d]].min_assign(x[[n, d]]); }
}

#[test]
fn windows_overlap_as_they_accumulate() {
    #[dialect]
    mod home {
        #[op]
        fn spread(x: Tensor<f32, C, N>, taps: Tensor<f32, K>, y: Out<f32, C, { 2 * N + K }>) {
            y[[c, 2 * i + k]] += x[[c, i]] * taps[[k]];
        }
    }
    at_sizes::<home::spread, _>(
        &[(3, 21, 5), (2, 0, 3), (1, 1, 1), (2, 3, 0)],
        |op, (c, n, k)| {
            let (x, taps) = (random::<f32, _>((c, n), -9..9), random::<f32, _>(k, -9..9));
            let mut y = Array2::<f32>::zeros((c, 2 * n + k));
            for ((c, i), x) in x.indexed_iter() {
                (0..k).for_each(|k| y[[c, 2 * i + k]] += x * taps[k]);
            }
            op.gives(&[&x, &taps], &[&y]);
        },
    );
}

#[test]
fn a_block_goes_at_an_offset() {
    #[dialect]
    mod home {
        #[op]
        fn paste(block: Tensor<bf16, H, N, D>, at: Scalar<i32>, cache: Out<bf16, H, S, D>) {
            cache[[h, at + n, d]] = block[[h, n, d]];
        }
    }
    at_sizes::<home::paste, _>(&[3, 0, 7], |op, n| {
        let (block, before) = (
            random::<bf16, _>((2, n, 5), -9..9),
            random::<bf16, _>((2, 7, 5), -9..9),
        );
        for at in -1..9i32 {
            let mut after: Array3<_> = before.clone();
            if n > 0 && (at < 0 || at as usize + n > 7) {
                op.fails(
                    &[&block, &arr0(at)],
                    &[&before],
                    "`cache` is written out of range",
                );
                continue;
            }
            for ((h, n, d), &value) in block.indexed_iter() {
                after[[h, at as usize + n, d]] = value;
            }
            op.updates(&[&block, &arr0(at)], &[&before], &[&after]);
        }
    });
}

#[test]
fn a_scatter_has_temporaries_reductions_and_any_rank() {
    #[dialect]
    mod home {
        #[op]
        fn cluster(x: Tensor<f64, N, D>, centres: Tensor<f64, K, D>, means: Out<f64, K, D>) {
            let count: Tensor<i32, K>;
            let total: Tensor<f64, K, D>;
            nearest[[n]] = argmin(|k| sum(|d| (x[[n, d]] - centres[[k, d]]).abs()));
            count[[nearest[[n]]]] += 1;
            total[[nearest[[n]], d]] += x[[n, d]];
            means[[k, d]] = total[[k, d]] / count[[k]].max(1) as f64;
        }
        #[op]
        fn votes(x: Tensor<i32, N, K>, count: Out<i32, K>) {
            count[[argmax(|k| x[[n, k]])]] += sum(|k| x[[n, k]]);
        }
        #[op]
        fn put(x: Tensor<f16, N, [B]>, at: Tensor<u32, N>, y: Out<f16, 3, [B]>) {
            y[[at[[n]], ..]] += x[[n, ..]];
        }
    }
    in_every_form::<home::cluster>(|op| {
        let (x, centres) = (
            array![[0., 1.], [9., 9.], [2., 1.]],
            array![[1., 1.], [50., 50.], [8., 8.]],
        );
        op.gives(&[&x, &centres], &[&array![[1., 1.], [0., 0.], [9., 9.]]]);
    });
    in_every_form::<home::votes>(|op| {
        op.gives(
            &[&array![[1, 5, 2], [7, 0, 7], [0, 3, 1]]],
            &[&array![14, 12, 0]],
        );
    });
    in_every_form::<home::put>(|op| {
        let (x, at) = (random::<f16, _>((4, 2, 3), -9..9), array![2u32, 0, 2, 2]);
        let mut y = Array3::from_elem((3, 2, 3), f16::ZERO);
        for ((n, a, b), &x) in x.indexed_iter() {
            y[[at[n] as usize, a, b]] += x;
        }
        op.gives(&[&x, &at], &[&y]);
        op.gives(
            &[&x.slice(s![.., 0, 0]).to_owned(), &at],
            &[&y.slice(s![.., 0, 0]).to_owned()],
        );
    });
}

#[test]
fn a_scatter_reads_the_element_that_it_writes() {
    #[dialect]
    mod home {
        #[op]
        fn digits(x: Tensor<i32, M, N>, at: Tensor<i32, M, N>, y: Out<i32, M, S>) {
            y[[m, at[[m, n]]]] = y[[m, at[[m, n]]]] * 10 + x[[m, n]];
        }
    }
    in_every_form::<home::digits>(|op| {
        let (x, at) = (array![[1, 2, 3], [4, 5, 6]], array![[0, 1, 0], [1, 1, 1]]);
        op.updates(
            &[&x, &at],
            &[&array![[7, 0], [8, 9]]],
            &[&array![[713, 2], [8, 9456]]],
        );
    });
}
