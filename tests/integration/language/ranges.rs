//! Reductions whose range depends on an index, a scalar operand or data.

use super::forms::{at_sizes, in_every_form, random};
use opsmith::ndarray::{Array1, Array2, arr0, array, s};
use opsmith::prelude::*;

#[dialect]
mod sparse {
    #[op]
    fn sparse_product<T: Float>(
        start: Tensor<i32, { M + 1 }>,
        column: Tensor<i32, Z>,
        value: Tensor<T, Z>,
        x: Tensor<T, N>,
        y: Out<T, M>,
    ) {
        y[[m]] = sum(start[[m]]..start[[m + 1]], |p| {
            value[[p]] * x[[column[[p]]]]
        });
    }
}

#[test]
fn a_sparse_product() {
    at_sizes::<sparse::sparse_product, _>(&[(9, 7), (0, 1), (1, 1), (2000, 300)], |op, (m, n)| {
        let mut start = array![0];
        for length in random::<i32, _>(m, -5..40) {
            let end = start[start.len() - 1] + length.max(0);
            start = start.into_iter().chain([end]).collect();
        }
        let count = start[m] as usize;
        let column = random::<i32, _>(count, 0..n as i64);
        let (value, x) = (random::<f32, _>(count, -9..9), random::<f32, _>(n, -9..9));
        let term = |p: i32| value[p as usize] * x[column[p as usize] as usize];
        let y = Array1::from_shape_fn(m, |m| (start[m]..start[m + 1]).map(term).sum::<f32>());
        op.gives(&[&start, &column, &value, &x], &[&y]);
        if m == 9 {
            op.fails(
                &[&(&start + 1), &column, &value, &x],
                &[&y],
                "is read out of range",
            );
            op.fails(
                &[&(&start - 1), &column, &value, &x],
                &[&y],
                "is read out of range",
            );
            op.fails(
                &[&start, &(&column + 7), &value, &x],
                &[&y],
                "`x` is read out of range",
            );
        }
    });
}

#[test]
fn a_row_of_a_sparse_product_is_not_tested_for_being_empty() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let (places, numbers) = (tensor::<i32>([DYNAMIC]), tensor::<f32>([DYNAMIC]));
    let types = [places.clone(), places, numbers.clone(), numbers];
    module.func("main", types, |f, [start, column, value, x]| {
        Ok([f.emit(sparse::sparse_product(start, column, value, x).generic())?])
    })?;
    assert_eq!(crate::support::count(&module, "scf.if"), 0, "{module}");
    Ok(())
}

#[test]
fn an_empty_range_gives_the_identity() {
    #[dialect]
    mod home {
        #[op]
        fn between(
            x: Tensor<i32, N>,
            ends: Tensor<i64, M, 2>,
            total: Out<i32, M>,
            top: Out<i32, M>,
            every: Out<bool, M>,
            digits: Out<i32, M>,
        ) {
            total[[m]] = sum(ends[[m, 0]]..ends[[m, 1]], |p| x[[p]]);
            top[[m]] = max(ends[[m, 0]]..ends[[m, 1]], |p| x[[p]]);
            every[[m]] = all(ends[[m, 0]]..ends[[m, 1]], |p| x[[p]] > 1);
            digits[[m]] = fold(9, ends[[m, 0]]..ends[[m, 1]], |number, p| {
                number * 10 + x[[p]]
            });
        }
    }
    in_every_form::<home::between>(|op| {
        let (x, ends, none) = (
            array![1, 5, 2],
            array![[0i64, 3], [1, 1], [2, 0], [90, i64::MIN], [-4, -4], [1, 3]],
            i32::MIN,
        );
        op.gives(
            &[&x, &ends],
            &[
                &array![8, 0, 0, 0, 0, 7],
                &array![5, none, none, none, none, 5],
                &array![false, true, true, true, true, true],
                &array![9152, 9, 9, 9, 9, 952],
            ],
        );
    });
}

#[test]
fn an_empty_range_has_no_best_position() {
    #[dialect]
    mod home {
        #[op]
        fn best(x: Tensor<f32, M, N>, from: Scalar<usize>, place: Out<i64, M>) {
            place[[m]] = argmax(from..N, |n| x[[m, n]]);
        }
        #[op]
        fn best_before(x: Tensor<f32, N>, place: Out<i64, N>) {
            place[[i]] = if i == 0 { -1 } else { argmin(0..i, |j| x[[j]]) };
        }
    }
    in_every_form::<home::best>(|op| {
        let x = array![[9f32, 1., 4., 4.], [0., 3., 2., 8.]];
        op.gives(&[&x, &arr0(1usize)], &[&array![2i64, 3]]);
        op.fails(
            &[&x, &arr0(4usize)],
            &[&array![0i64, 0]],
            "the range of `n` is empty",
        );
    });
    in_every_form::<home::best_before>(|op| {
        op.gives(
            &[&array![3f32, 4., 1., 1., 0.]],
            &[&array![-1i64, 0, 0, 2, 2]],
        );
    });
}

#[test]
fn causal_attention_sees_only_the_past() {
    #[dialect]
    mod home {
        #[op]
        fn attend(
            q: Tensor<f64, L, D>,
            k: Tensor<f64, L, D>,
            v: Tensor<f64, L, E>,
            y: Out<f64, L, E>,
        ) {
            y[[i, e]] = sum(0..=i, |j| sum(|d| q[[i, d]] * k[[j, d]]).exp() * v[[j, e]])
                / sum(0..=i, |j| sum(|d| q[[i, d]] * k[[j, d]]).exp());
        }
    }
    at_sizes::<home::attend, _>(
        &[(7, 3, 19), (1, 1, 1), (0, 2, 2), (3, 0, 2)],
        |op, (length, d, e)| {
            let [q, k] = [(); 2].map(|()| random::<f64, _>((length, d), -4..4) / 4.0);
            let (v, weights) = (random::<f64, _>((length, e), 1..9), q.dot(&k.t()).exp());
            let y = Array2::from_shape_fn((length, e), |(i, e)| {
                let seen = weights.slice(s![i, ..=i]);
                seen.dot(&v.slice(s![..=i, e])) / seen.sum()
            });
            op.gives(&[&q, &k, &v], &[&y]);
        },
    );
}

#[test]
fn ranges_nest_and_slide() {
    #[dialect]
    mod home {
        #[op]
        fn sums(
            x: Tensor<i32, N>,
            nested: Out<i32, N>,
            window: Out<i32, N>,
            both: Out<i32, N>,
            pairs: Out<i32>,
        ) {
            nested[[i]] = sum(0..i, |j| sum(j..=i, |k| x[[j]] * x[[k]]));
            window[[i]] = sum(i.max(2) - 2..(i + 3).min(N), |j| x[[j]]);
            both[[i]] = sum(0..i, i..N, |j, k| x[[j]] - x[[k]]);
            pairs[[]] = sum(0..N, |i| sum(0..i, |j| (x[[j]] > x[[i]]) as i32));
        }
    }
    at_sizes::<home::sums, _>(&[21, 0, 1], |op, n| {
        let x = random::<i32, _>(n, -9..9);
        let total = |from: usize, to: usize| x.slice(s![from..to]).sum();
        let nested =
            Array1::from_shape_fn(n, |i| (0..i).map(|j| x[j] * total(j, i + 1)).sum::<i32>());
        let window = Array1::from_shape_fn(n, |i| total(i.saturating_sub(2), n.min(i + 3)));
        let both =
            Array1::from_shape_fn(n, |i| total(0, i) * (n - i) as i32 - total(i, n) * i as i32);
        let pairs: usize = (0..n)
            .map(|i| (0..i).filter(|&j| x[j] > x[i]).count())
            .sum();
        op.gives(&[&x], &[&nested, &window, &both, &arr0(pairs as i32)]);
    });
}

#[test]
fn a_long_sum_of_narrow_floats_is_kept_wide() {
    #[dialect]
    mod home {
        #[op]
        fn prefix(x: Tensor<bf16, N>, count: Scalar<i32>, y: Out<bf16>) {
            y[[]] = sum(0..count, |i| x[[i]]);
        }
    }
    in_every_form::<home::prefix>(|op| {
        let x = Array1::from_elem(600, bf16::ONE);
        op.gives(&[&x, &arr0(512)], &[&arr0(bf16::from_f32(512.0))]);
        op.fails(
            &[&x, &arr0(601)],
            &[&arr0(bf16::ZERO)],
            "`x` is read out of range",
        );
    });
}

#[test]
fn nothing_in_an_empty_range_can_fail() {
    #[dialect]
    mod home {
        #[op]
        fn rows(
            start: Tensor<i32, { M + 1 }>,
            x: Tensor<i32, Z>,
            first: Out<i32, M>,
            far: Out<i32, M>,
            inner: Out<i32, M>,
        ) {
            first[[m]] = sum(start[[m]]..start[[m + 1]], |p| x[[p]] * x[[start[[m]]]]);
            far[[m]] = sum(0..start[[m + 1]] - start[[m]], |p| x[[x[[start[[m]]]] + p]]);
            inner[[m]] = sum(start[[m]]..start[[m + 1]], |p| {
                x[[p]] * sum(|z| x[[z]] / (start[[m + 1]] - start[[m]]))
            });
        }
    }
    in_every_form::<home::rows>(|op| {
        let (start, x) = (array![0, 0, 3, 3], array![0, 4, 6]);
        op.gives(
            &[&start, &x],
            &[&array![0, 0, 0], &array![0, 10, 0], &array![0, 30, 0]],
        );
    });
}
