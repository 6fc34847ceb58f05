//! Formulas that are planned or compiled in another form than they are written give what Rust's loops give.

use super::{assert_close, is_same, whole_numbers};
use crate::support::both_paths;
use fastrand::Rng;
use opsmith::ErrorKind;
use opsmith::dialects::nn;
use opsmith::ndarray::{Array1, Array2, ArrayD, array};
use opsmith::prelude::*;

type Body<const N: usize> = for<'f> fn(&Builder<'f>, [Value<'f>; N]) -> Result<Value<'f>>;

/// Checks `body` on both paths, with static sizes and with dynamic ones.
#[track_caller]
fn check<const N: usize>(inputs: [&ArrayD<f32>; N], body: Body<N>, expected: Array2<f32>) {
    for is_static in [true, false] {
        let size = |&size: &usize| if is_static { size } else { DYNAMIC };
        let types = inputs.map(|it| tensor::<f32>(it.shape().iter().map(size)));
        let context = Context::new();
        let mut module = Module::new(&context);
        module
            .func("f", types, |f, all| Ok([body(f, all)?]))
            .unwrap();
        for program in both_paths(&module) {
            let found = program.call("f", inputs).unwrap();
            assert_close(&found, &expected.clone().into_dyn());
        }
    }
}

fn numbers(shape: [usize; 2]) -> ArrayD<f32> {
    whole_numbers(
        &mut Rng::with_seed((shape[0] + 7 * shape[1]) as u64),
        &shape,
    )
}

#[op]
fn below(l: Tensor<f32, N, N>, x: Tensor<f32, N, M>, y: Out<f32, N, M>) {
    y[[i, m]] = sum(0..i, |j| l[[i, j]] * x[[j, m]]);
}

#[op]
fn above(l: Tensor<f32, N, N>, x: Tensor<f32, N, M>, y: Out<f32, N, M>) {
    y[[i, m]] = sum(i..N, |j| l[[i, j]] * x[[j, m]]);
}

#[op]
fn trapezoid(l: Tensor<f32, Q, K>, x: Tensor<f32, K, M>, y: Out<f32, Q, M>) {
    y[[i, m]] = max(0..=i + K - Q, |j| l[[i, j]] + x[[j, m]]);
}

#[test]
fn a_range_that_moves_with_an_index_takes_only_its_own_terms() {
    for [rows, columns] in [[0, 3], [1, 1], [7, 0], [37, 5], [203, 19]] {
        let (mut l, mut x) = (numbers([rows, rows]), numbers([rows, columns]));
        if rows > 30 {
            (l[[3, 29]], l[[28, 2]], x[[20, 1]]) = (f32::NAN, f32::NAN, f32::INFINITY);
        }
        let over = |range: fn(usize, usize) -> std::ops::Range<usize>| {
            let total = |(i, m)| range(i, rows).map(|j| l[[i, j]] * x[[j, m]]).sum();
            Array2::from_shape_fn((rows, columns), total)
        };
        check([&l, &x], |f, [l, x]| f.emit(below(l, x)), over(|i, _| 0..i));
        check([&l, &x], |f, [l, x]| f.emit(above(l, x)), over(|i, n| i..n));
    }
    for [rows, terms] in [[60, 190], [190, 140], [3, 0]] {
        let (l, x) = (numbers([rows, terms]), numbers([terms, 9]));
        let best = |(i, m): (usize, usize)| {
            let terms = (0..(i + terms + 1).saturating_sub(rows)).map(|j| l[[i, j]] + x[[j, m]]);
            terms.fold(f32::NEG_INFINITY, f32::max)
        };
        let expected = Array2::from_shape_fn((rows, 9), best);
        check([&l, &x], |f, [l, x]| f.emit(trapezoid(l, x)), expected);
    }
}

#[op]
fn running(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
    y[[m, n]] = sum(0..=n, |j| x[[m, j]]) + max(0..n, |j| x[[m, j]]).max(-9.0);
    y[[m, n]] += sum(0..n, |j| x[[m, j]]);
}

#[op]
fn running_sum(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[n]] = sum(0..=n, |j| x[[j]]);
}

#[op]
fn overrunning(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[n]] = sum(0..=n, |j| x[[j + 1]]);
}

#[test]
fn a_running_total_is_one_accurate_scan() {
    for shape in [[0, 4], [3, 0], [1, 1], [19, 45]] {
        let x = numbers(shape);
        let expected = Array2::from_shape_fn(shape, |(m, n)| {
            let before = (0..n).map(|j| x[[m, j]]);
            x[[m, n]] + 2.0 * before.clone().sum::<f32>() + before.fold(-9.0, f32::max)
        });
        check([&x], |f, [x]| f.emit(running(x)), expected);
    }
    let tenths = Array1::from_elem(3_000_000, 0.1f32);
    assert!((running_sum::run(&tenths).unwrap()[2_999_999] - 3e5).abs() < 1.0);
    let error = overrunning::run(&array![1f32, 2.0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Runtime);
}

#[op]
fn continued(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
    y[[m, n]] = x[[m, n]];
    y[[m, n + 2]] = y[[m, n + 1]] - y[[m, n]] + x[[m, n + 2]];
}

#[op]
fn started(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
    y[[m, 0]] = x[[m, 0]];
    y[[m, n + 1]] = y[[m, n]] + x[[m, n + 1]];
}

#[op]
fn restarted(x: Tensor<f32, M, N>, y: Out<f32, M, N>, period: usize, phase: usize) {
    y[[m, n]] = if n % period != phase {
        y.get([m, n - 1]).unwrap() + x[[m, n]]
    } else {
        x[[m, n]]
    };
}

#[test]
fn a_scan_goes_on_from_elements_that_are_there() {
    for shape in [[0, 4], [3, 0], [2, 1], [2, 2], [19, 45]] {
        let x = numbers(shape);
        let scan = |next: fn(&[f32]) -> f32| {
            let mut y = Array2::from_shape_fn(shape, |(m, n)| x[[m, n]]);
            for mut row in y.rows_mut() {
                let row = row.as_slice_mut().unwrap();
                (0..row.len()).for_each(|n| row[n] += next(&row[..n]));
            }
            y
        };
        let expected = scan(|before| before.last_chunk().map_or(0.0, |[far, near]| near - far));
        check([&x], |f, [x]| f.emit(continued(x)), expected);
        let expected = scan(|all| {
            if all.len() % 7 == 0 {
                0.0
            } else {
                all[all.len() - 1]
            }
        });
        check([&x], |f, [x]| f.emit(restarted(x, 7, 0)), expected);
        if shape[1] > 0 {
            let expected = scan(|before| before.last().copied().unwrap_or(0.0));
            check([&x], |f, [x]| f.emit(started(x)), expected);
        }
    }
    let error = restarted::run(&Array2::<f32>::ones((9, 9)), 7, 1).unwrap_err();
    assert!(error.message().contains("out of range"), "{error}");
}

#[op]
fn quarters(x: Tensor<f32, H, W>, y: Out<f32, { 2 * H }, { 2 * W }>) {
    y[[2 * h + 1, 2 * w]] = x[[h, w]] + 2.0;
    y[[2 * h, 2 * w]] = x[[h, w]];
    y[[2 * h + 1, 2 * w + 1]] = x[[h, w]] + 3.0;
    y[[2 * h, 2 * w + 1]] = x[[h, w]] + 1.0;
}

#[op]
fn butterflies(x: Tensor<f32, H, W>, y: Out<f32, H, W>) {
    y[[h, 2 * w]] = x[[h, 2 * w]] + x[[h, 2 * w + 1]] * w as f32;
    y[[h, 2 * w + 1]] = x[[h, 2 * w]] - x[[h, 2 * w + 1]];
}

#[op]
fn pooled(x: Tensor<f32, H, W>, y: Out<f32, { (H + 1) / 2 }, { (W + 2) / 3 }>) {
    y[[h / 2, w / 3]] = y[[h / 2, w / 3]] * 2.0 + x[[h, w]];
}

#[test]
fn scatters_that_are_joined_or_taken_apart_write_the_same_elements() {
    for [rows, columns] in [[0, 4], [3, 0], [1, 1], [6, 48], [7, 53]] {
        let x = numbers([rows, columns]);
        let quarter = |(h, w): (usize, usize)| x[[h / 2, w / 2]] + (h % 2 * 2 + w % 2) as f32;
        let expected = Array2::from_shape_fn((2 * rows, 2 * columns), quarter);
        check([&x], |f, [x]| f.emit(quarters(x)), expected);

        let expected = Array2::from_shape_fn((rows, columns), |(h, w)| match w % 2 {
            0 if w + 1 == columns => 0.0,
            0 => x[[h, w]] + x[[h, w + 1]] * (w / 2) as f32,
            _ => x[[h, w - 1]] - x[[h, w]],
        });
        check([&x], |f, [x]| f.emit(butterflies(x)), expected);

        let mut expected = Array2::zeros((rows.div_ceil(2), columns.div_ceil(3)));
        for (place, element) in x.indexed_iter() {
            let total = &mut expected[[place[0] / 2, place[1] / 3]];
            *total = *total * 2.0 + element;
        }
        check([&x], |f, [x]| f.emit(pooled(x)), expected);
    }
}

#[op]
fn thirds(x: Tensor<f32, M, 70>, y: Out<f32, M, 70>, reach: usize) {
    y[[m, n]] = if n <= 16 {
        x.get([m, n + 50]).unwrap()
    } else {
        x.wrapped([m, n + 25]) - x.get([m, n + reach - 17]).unwrap()
    };
}

#[test]
fn each_section_of_a_row_reads_its_own_place() {
    for rows in [0, 1, 37] {
        let x = numbers([rows, 70]);
        let expected = Array2::from_shape_fn((rows, 70), |(m, n)| match n {
            0..=16 => x[[m, n + 50]],
            _ => x[[m, (n + 25) % 70]] - x[[m, n - 17]],
        });
        check([&x], |f, [x]| f.emit(thirds(x, 0)), expected);

        let [cos, sin] = [x.mapv(f32::abs), x.mapv(|it| it + 1.0)];
        let expected = Array2::from_shape_fn((rows, 70), |(s, d)| {
            let turned = if d < 35 {
                -x[[s, d + 35]]
            } else {
                x[[s, d - 35]]
            };
            x[[s, d]] * cos[[s, d]] + turned * sin[[s, d]]
        });
        check(
            [&x, &cos, &sin],
            |f, [x, c, s]| f.emit(nn::rotary(x, c, s)),
            expected,
        );
    }
    let error = thirds::run(&Array2::<f32>::ones((37, 70)), 18).unwrap_err();
    assert!(error.message().contains("out of range"), "{error}");
}

#[op]
fn marked_rows(table: Tensor<f32, V, D>, ids: Tensor<i64, N>, y: Out<f32, N, D>) {
    y[[n, d]] = table.get([ids[[n]], d]).unwrap_or(0.5)
        + (ids[[n]] == d as i64) as f32
        + 2.0 * (d + 3 != ids[[n]] as usize) as f32;
}

#[test]
fn an_id_of_any_size_finds_its_row_and_its_lane() {
    let ids = array![
        0,
        5,
        8,
        36,
        39,
        -1,
        1 << 32,
        (1 << 32) + 2,
        i64::MIN,
        i64::MAX
    ];
    let table = Array2::from_shape_fn((9, 37), |(v, d)| (100 * v + d) as f32);
    let expected = Array2::from_shape_fn((ids.len(), 37), |(n, d)| {
        let row = table.get((ids[n] as usize, d)).unwrap_or(&0.5);
        row + f32::from(ids[n] == d as i64) + 2.0 * f32::from(ids[n] != d as i64 + 3)
    });
    assert_eq!(marked_rows::run(&table, &ids).unwrap(), expected);
}

#[op]
fn raised<T: Float>(x: Tensor<T, N>, y: Out<T, N>, exponent: f64) {
    y[[n]] = x[[n]].powf(exponent as T);
}

#[test]
fn a_simple_power_is_right_at_zeros_and_infinities() {
    let sizes = [0.0, 1.0, 4.0, 0.25, f64::INFINITY, f64::NAN];
    let x = Array1::from_iter(sizes.into_iter().flat_map(|size| [size, -size]));
    for exponent in [-1.0, -0.5, 0.5, 1.0, 3.0, 4.0] {
        let singles: Array1<f32> = raised::run(&x.mapv(|it| it as f32), exponent).unwrap();
        for found in [raised::run(&x, exponent).unwrap(), singles.mapv(f64::from)] {
            for (&found, &x) in found.iter().zip(&x) {
                assert!(
                    is_same(found, x.powf(exponent)),
                    "{x} to {exponent} is {found}"
                );
            }
        }
    }
}

#[op]
fn filtered(x: Tensor<Complex32, N>, taps: Tensor<Complex32, K>, y: Out<Complex32, P>) {
    y[[i]] = sum(|k| x[[i + k]] * taps[[k]]);
}

#[test]
fn a_long_complex_window_reads_both_parts() {
    let mut random = Rng::with_seed(0);
    let mut number = || Complex32::new(random.i8(-4..5).into(), random.i8(-4..5).into());
    for [length, count] in [[101, 13], [13, 13], [5, 13], [40, 1]] {
        let [x, taps] = [length, count].map(|size| Array1::from_shape_simple_fn(size, &mut number));
        let expected = Array1::from_iter(x.windows(count).into_iter().map(|it| it.dot(&taps)));
        assert_eq!(filtered::run(&x, &taps).unwrap(), expected);
    }
}
