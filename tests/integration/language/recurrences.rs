//! Statements that read the elements of their target that they have already written.

use super::forms::{at_sizes, in_every_form, random};
use opsmith::ndarray::{Array1, Array2, Axis, array, s};
use opsmith::prelude::*;

#[dialect]
pub mod scanning {
    #[op]
    fn integral(x: Tensor<u8, H, W>, y: Out<i32, H, W>) {
        row[[h, w]] = row.get([h, w - 1]).unwrap_or(0) + x[[h, w]] as i32;
        y[[h, w]] = y.get([h - 1, w]).unwrap_or(0) + row[[h, w]];
    }

    #[op]
    fn solve_lower<T: Float>(l: Tensor<T, N, N>, b: Tensor<T, N>, x: Out<T, N>) {
        x[[i]] = (b[[i]] - sum(0..i, |j| l[[i, j]] * x[[j]])) / l[[i, i]];
    }

    #[op]
    fn warp<T: Float>(a: Tensor<T, M>, b: Tensor<T, N>, cost: Out<T, M, N>) {
        cost[[i, j]] = {
            let up = cost.get([i - 1, j]).unwrap_or(T::INFINITY);
            let left = cost.get([i, j - 1]).unwrap_or(T::INFINITY);
            let both = cost.get([i - 1, j - 1]).unwrap_or(T::INFINITY);
            (a[[i]] - b[[j]]).abs()
                + if i == 0 && j == 0 {
                    0.0
                } else {
                    up.min(left).min(both)
                }
        };
    }

    #[op]
    fn selective_scan<T: Float>(
        u: Tensor<T, L, D>,
        step: Tensor<T, L, D>,
        a: Tensor<T, D, N>,
        b: Tensor<T, L, N>,
        c: Tensor<T, L, N>,
        y: Out<T, L, D>,
    ) {
        let state: Tensor<T, L, D, N>;
        state[[t, d, n]] = (step[[t, d]] * a[[d, n]]).exp()
            * state.get([t - 1, d, n]).unwrap_or(0.0)
            + step[[t, d]] * b[[t, n]] * u[[t, d]];
        y[[t, d]] = sum(|n| c[[t, n]] * state[[t, d, n]]);
    }
}

const SHAPES: [(usize, usize); 6] = [(5, 19), (1, 1), (0, 3), (3, 0), (1, 4), (150, 270)];

/// The element at a place that may be outside.
fn get<T: Copy>(x: &Array2<T>, i: usize, j: usize, back: [isize; 2]) -> Option<T> {
    x.get([
        i.checked_add_signed(-back[0])?,
        j.checked_add_signed(-back[1])?,
    ])
    .copied()
}

#[test]
fn an_integral_image() {
    at_sizes::<scanning::integral, _>(&SHAPES, |op, shape| {
        let x = random::<u8, _>(shape, 0..256);
        let mut y = x.mapv(i32::from);
        for axis in [0, 1] {
            y.accumulate_axis_inplace(Axis(axis), |before, here| *here += before);
        }
        op.gives(&[&x], &[&y]);
    });
}

/// A matrix whose diagonal outweighs the rest.
fn dominant(n: usize) -> Array2<f64> {
    random::<f64, _>((n, n), -3..4) + Array2::<f64>::eye(n) * (8 * n) as f64
}

#[test]
fn triangular_solves() {
    #[dialect]
    mod home {
        #[op]
        fn solve_upper(u: Tensor<f64, N, N>, b: Tensor<f64, N, R>, x: Out<f64, N, R>) {
            x[[i, r]] = (b[[i, r]] - sum(i + 1..N, |j| u[[i, j]] * x[[j, r]])) / u[[i, i]];
        }
    }
    at_sizes::<scanning::solve_lower, _>(&[21, 1, 0, 100], |op, n| {
        let (l, x) = (dominant(n), random::<f64, _>(n, -9..9));
        let b = Array1::from_shape_fn(n, |i| l.slice(s![i, ..=i]).dot(&x.slice(s![..=i])));
        op.gives(&[&l, &b], &[&x]);
    });
    at_sizes::<home::solve_upper, _>(&[(9, 19), (0, 2), (1, 1)], |op, (n, r)| {
        let (u, x) = (dominant(n), random::<f64, _>((n, r), -9..9));
        let b = Array2::from_shape_fn((n, r), |(i, r)| {
            u.slice(s![i, i..]).dot(&x.slice(s![i.., r]))
        });
        op.gives(&[&u, &b], &[&x]);
    });
}

#[test]
fn a_cholesky_factor() {
    #[dialect]
    mod home {
        #[op]
        fn cholesky(a: Tensor<f64, N, N>, l: Out<f64, N, N>) {
            l[[i, j]] = if j > i {
                0.0
            } else {
                let rest = a[[i, j]] - sum(0..j, |k| l[[i, k]] * l[[j, k]]);
                if i == j {
                    rest.sqrt()
                } else {
                    rest / l[[j, j]]
                }
            };
        }
    }
    at_sizes::<home::cholesky, _>(&[11, 1, 0, 40], |op, n| {
        let full = dominant(n);
        let l = Array2::from_shape_fn((n, n), |(i, j)| if j > i { 0.0 } else { full[[i, j]] });
        op.gives(&[&l.dot(&l.t())], &[&l]);
    });
}

#[test]
fn time_warping() {
    at_sizes::<scanning::warp, _>(&SHAPES, |op, (m, n)| {
        let (a, b) = (random::<f32, _>(m, -9..9), random::<f32, _>(n, -9..9));
        let mut cost = Array2::<f32>::zeros((m, n));
        for (i, j) in opsmith::ndarray::indices((m, n)) {
            let before = [[1, 0], [0, 1], [1, 1]].map(|back| get(&cost, i, j, back));
            let least = before.into_iter().flatten().reduce(f32::min);
            cost[[i, j]] = (a[i] - b[j]).abs() + least.unwrap_or(0.0);
        }
        op.gives(&[&a, &b], &[&cost]);
    });
}

#[test]
fn a_selective_scan() {
    let sizes = [(6, 19, 4), (1, 1, 1), (0, 2, 2), (3, 2, 0), (20, 300, 16)];
    at_sizes::<scanning::selective_scan, _>(&sizes, |op, (length, d, n)| {
        let [u, step] = [(); 2].map(|()| random::<f64, _>((length, d), 1..9) / 8.0);
        let [b, c] = [(); 2].map(|()| random::<f64, _>((length, n), 1..9));
        let (a, mut state) = (
            random::<f64, _>((d, n), -4..0),
            Array2::<f64>::zeros((d, n)),
        );
        let mut y = Array2::<f64>::zeros((length, d));
        for (t, d, n) in opsmith::ndarray::indices((length, d, n)) {
            state[[d, n]] = (step[[t, d]] * a[[d, n]]).exp() * state[[d, n]]
                + step[[t, d]] * b[[t, n]] * u[[t, d]];
            y[[t, d]] += c[[t, n]] * state[[d, n]];
        }
        op.gives(&[&u, &step, &a, &b, &c], &[&y]);
    });
}

#[test]
fn a_scan_keeps_one_step_of_its_state() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let types = [[100, 8], [100, 8], [8, 4], [100, 4], [100, 4]].map(tensor::<f32>);
    module.func("scan", types, |f, [u, step, a, b, c]| {
        Ok([f.emit(scanning::selective_scan(u, step, a, b, c).generic())?])
    })?;
    assert!(!module.to_string().contains("100x8x4"), "{module}");
    Ok(())
}

#[test]
fn each_index_runs_up_or_down_as_the_reads_demand() {
    #[dialect]
    mod home {
        #[op]
        fn ways(
            x: Tensor<i32, M, N>,
            back: Out<i32, M, N>,
            mixed: Out<i32, M, N>,
            cone: Out<i32, M, N>,
            far: Out<i32, M, N>,
        ) {
            back[[i, j]] = x[[i, j]] + 3 * back.get([i, j + 1]).unwrap_or(1);
            mixed[[i, j]] = x[[i, j]] + mixed.get([i + 1, j]).unwrap_or(2)
                - mixed.get([i, j - 2]).unwrap_or(x[[i, j]]);
            cone[[i, j]] = x[[i, j]] + cone.get([i - 1, j - 1]).unwrap_or(0)
                - cone.get([i + 1, j - 1]).unwrap_or(5);
            far[[i, j]] =
                x[[i, j]] + far.get([i, j - 1]).unwrap_or(4) - 2 * far.get([i, j - 3]).unwrap_or(6);
        }
    }
    at_sizes::<home::ways, _>(&SHAPES, |op, (m, n)| {
        let x = random::<i32, _>((m, n), -9..9);
        let [mut back, mut mixed, mut cone, mut far] = [(); 4].map(|()| x.clone());
        for (j, i) in opsmith::ndarray::indices((n, m)) {
            let (up, left) = (m - 1 - i, n - 1 - j);
            back[[i, left]] = x[[i, left]]
                .wrapping_add(get(&back, i, left, [0, -1]).unwrap_or(1).wrapping_mul(3));
            mixed[[up, j]] = x[[up, j]]
                .wrapping_add(get(&mixed, up, j, [-1, 0]).unwrap_or(2))
                .wrapping_sub(get(&mixed, up, j, [0, 2]).unwrap_or(x[[up, j]]));
            cone[[i, j]] = x[[i, j]]
                .wrapping_add(get(&cone, i, j, [1, 1]).unwrap_or(0))
                .wrapping_sub(get(&cone, i, j, [-1, 1]).unwrap_or(5));
            far[[i, j]] = x[[i, j]]
                .wrapping_add(get(&far, i, j, [0, 1]).unwrap_or(4))
                .wrapping_sub(get(&far, i, j, [0, 3]).unwrap_or(6).wrapping_mul(2));
        }
        op.gives(&[&x], &[&back, &mixed, &cone, &far]);
    });
}

#[test]
fn a_recurrence_reads_inside_a_reduction() {
    #[dialect]
    mod home {
        #[op]
        fn viterbi(emitted: Tensor<f32, L, S>, moves: Tensor<f32, S, S>, best: Out<f32, L>) {
            let score: Tensor<f32, L, S>;
            score[[t, s]] =
                emitted[[t, s]] + max(|r| score.get([t - 1, r]).unwrap_or(0.0) + moves[[r, s]]);
            best[[t]] = max(|s| score[[t, s]]);
        }
    }
    at_sizes::<home::viterbi, _>(&[(7, 19), (1, 1), (0, 3)], |op, (length, states)| {
        let (emitted, moves) = (
            random::<f32, _>((length, states), -9..9),
            random::<f32, _>((states, states), -9..9),
        );
        let (greatest, mut score) = (
            |x: Array1<f32>| x.into_iter().fold(f32::MIN, f32::max),
            Array1::zeros(states),
        );
        let best = Array1::from_shape_fn(length, |t| {
            score = Array1::from_shape_fn(states, |s| {
                emitted[[t, s]] + greatest(&score + &moves.column(s))
            });
            greatest(score.clone())
        });
        op.gives(&[&emitted, &moves], &[&best]);
    });
}

#[test]
fn a_ring_holds_as_many_steps_as_are_read() {
    #[dialect]
    mod home {
        #[op]
        fn echo(x: Tensor<i64, L, D>, y: Out<i64, L, D>) {
            let state: Tensor<i64, L, D>;
            state[[t, d]] = x[[t, d]] + state.get([t + 2, d]).unwrap_or(1)
                - state.get([t + 1, d - 1]).unwrap_or(2);
            y[[t, d]] = state[[t, d]] ^ state.get([t + 3, d]).unwrap_or(7);
        }
    }
    at_sizes::<home::echo, _>(
        &[(9, 19), (1, 1), (0, 2), (2, 3), (30, 2000)],
        |op, (length, d)| {
            let x = random::<i64, _>((length, d), -9..9);
            let mut state = x.clone();
            for (t, d) in (0..length).rev().flat_map(|t| (0..d).map(move |d| (t, d))) {
                state[[t, d]] += get(&state, t, d, [-2, 0]).unwrap_or(1)
                    - get(&state, t, d, [-1, 1]).unwrap_or(2);
            }
            let y = Array2::from_shape_fn((length, d), |(t, d)| {
                state[[t, d]] ^ get(&state, t, d, [-3, 0]).unwrap_or(7)
            });
            op.gives(&[&x], &[&y]);
        },
    );
}

#[test]
fn narrow_elements_are_rounded_at_each_step() {
    #[dialect]
    mod home {
        #[op]
        fn running<T: Real>(x: Tensor<T, [B], N>, y: Out<T, [B], N>) {
            y[[.., i]] = y.get([.., i - 1]).unwrap_or(0 as T) + x[[.., i]];
        }
    }
    in_every_form::<home::running>(|op| {
        op.gives(&[&array![200u8, 100, 1]], &[&array![200u8, 44, 45]]);
        let [x, y] = [[256., 1., 1., 2.], [256., 256., 256., 258.]]
            .map(|row| opsmith::ndarray::arr3(&[[row]]).mapv(bf16::from_f32));
        op.gives(&[&x], &[&y]);
    });
}

#[test]
fn a_recurrence_follows_a_start_or_a_delay() {
    #[dialect]
    mod home {
        #[op]
        fn horner(x: Tensor<i32, N>, y: Out<i32, { N + 1 }>) {
            y[[0]] = 1;
            y[[i + 1]] = 10 * y[[i]] + x[[i]];
        }
        #[op]
        fn comb(x: Tensor<i32, N>, y: Out<i32, N>, delay: usize) {
            y[[i]] = x[[i]] + y.get([i - delay]).unwrap_or(0);
        }
        #[op]
        fn in_place(y: Out<i32, N>) {
            y[[i]] += y.get([i - 1]).unwrap_or(0);
        }
    }
    in_every_form::<home::horner>(|op| {
        op.gives(&[&array![2, 3, 4]], &[&array![1, 12, 123, 1234]]);
        op.gives(&[&Array1::<i32>::zeros(0)], &[&array![1]]);
    });
    in_every_form::<home::comb>(|op| {
        op.attributes = vec![("delay", 2.into())];
        op.gives(&[&array![1, 2, 3, 4, 5]], &[&array![1, 2, 4, 6, 9]]);
    });
    in_every_form::<home::in_place>(|op| {
        op.updates(&[], &[&array![1, 2, 3]], &[&array![1, 3, 6]]);
    });
}
