//! Statements in which two constructs meet.

use super::forms::in_every_form;
use opsmith::ndarray::{Array1, Array2, arr0, array};
use opsmith::prelude::*;

#[test]
fn a_recurrence_decides_whether_a_reduction_runs() {
    #[dialect]
    mod home {
        #[op]
        fn gated(x: Tensor<i32, N>, w: Tensor<i32, 2>, y: Out<i32, N>) {
            y[[i]] = if y.get([i - 1]).unwrap_or(0) >= 0 {
                sum(|k| x.get([i + k - 1]).unwrap_or(0) * w[[k]])
            } else {
                1
            };
        }
    }
    in_every_form::<home::gated>(|op| {
        op.gives(
            &[&array![1, -5, 2, 3], &array![1, 2]],
            &[&array![2, -9, 1, 8]],
        );
    });
}

#[test]
fn a_shift_of_zero_is_still_a_scatter() {
    #[dialect]
    mod home {
        #[op]
        fn pad(
            x: Tensor<i32, N>,
            y: Out<i32, { N + before + after }>,
            before: usize,
            after: usize,
        ) {
            y[[i + before]] = x[[i]];
        }
        #[op]
        fn pad_end(x: Tensor<i32, N>, y: Out<i32, { N + 2 }>) {
            let padded = pad(x, 0, 2);
            y[[i]] = padded[[i]] + 1;
        }
    }
    in_every_form::<home::pad_end>(|op| op.gives(&[&array![4, 5]], &[&array![5, 6, 1, 1]]));
}

#[test]
fn a_pattern_does_not_hide_the_arguments_of_its_call() {
    #[dialect]
    mod home {
        #[op]
        fn split(x: Tensor<i32, N>, low: Out<i32, N>, high: Out<i32, N>) {
            low[[i]] = x[[i]] % 10;
            high[[i]] = x[[i]] / 10;
        }
        #[op]
        fn digit_sum(x: Tensor<i32, N>, y: Out<i32, N>) {
            let (x, high) = split(x);
            y[[i]] = x[[i]] + high[[i]];
        }
    }
    in_every_form::<home::digit_sum>(|op| op.gives(&[&array![47, 5]], &[&array![11, 5]]));
}

#[test]
fn a_fold_starts_from_the_only_column_of_its_target() {
    #[dialect]
    mod home {
        #[op]
        fn add_rows(x: Tensor<i32, M, K>, y: Out<i32, M, 1>) {
            y[[m, 0]] = fold(y[[m, 0]], |a, k| a + x[[m, k]]);
        }
    }
    in_every_form::<home::add_rows>(|op| {
        op.updates(
            &[&array![[1, 2], [3, 4]]],
            &[&array![[10], [20]]],
            &[&array![[13], [27]]],
        );
    });
}

#[test]
fn a_start_is_not_looked_up_for_a_branch_that_is_not_taken() {
    #[dialect]
    mod home {
        #[op]
        fn bags(
            id: Tensor<i32, M>,
            length: Tensor<i32, M>,
            start: Tensor<i32, S>,
            v: Tensor<i32, Z>,
            y: Out<i32, M>,
        ) {
            y[[m]] = if id[[m]] >= 0 {
                sum(0..length[[m]], |p| v[[start[[id[[m]]]] as usize + p]])
            } else {
                0
            };
        }
    }
    in_every_form::<home::bags>(|op| {
        op.gives(
            &[
                &array![1, -1],
                &array![2, 2],
                &array![0, 1],
                &array![1, 2, 4],
            ],
            &[&array![6, 0]],
        );
    });
}

#[test]
fn tables_of_the_same_items_keep_their_shapes() {
    #[dialect]
    mod home {
        #[op]
        fn both(a: Scalar<i32>, b: Scalar<i32>, y: Out<i32, 2>) {
            y[[i]] = [[a, b, a], [b, b, a]][i][1] + 10 * [[a, b], [a, b], [b, a]][2][i];
        }
    }
    in_every_form::<home::both>(|op| op.gives(&[&arr0(1), &arr0(2)], &[&array![22, 12]]));
}

#[test]
fn ghost_cells_copy_from_the_far_side() {
    #[dialect]
    mod home {
        #[op]
        fn ghosts(y: Out<i32, M, N>) {
            y[[i, 0]] = y[[i, N - 1]];
        }
    }
    in_every_form::<home::ghosts>(|op| {
        op.updates(
            &[],
            &[&array![[1, 2, 3], [4, 5, 6]]],
            &[&array![[3, 2, 3], [6, 5, 6]]],
        );
        op.updates(&[], &[&array![[1], [4]]], &[&array![[1], [4]]]);
    });
}

#[test]
fn time_steps_read_beyond_a_border() {
    #[dialect]
    mod home {
        #[op]
        fn drift(x: Tensor<i32, N>, u: Out<i32, 3, N>) {
            u[[t, i]] = if t == 0 {
                x[[i]]
            } else {
                u.wrapped([t - 1, i + 1]) + u.clamped([t - 1, i - 1])
            };
        }
    }
    in_every_form::<home::drift>(|op| {
        op.gives(
            &[&array![1, 2, 4]],
            &[&array![[1, 2, 4], [3, 5, 3], [8, 6, 8]]],
        );
    });
}

#[test]
fn strands_may_be_reads_or_values() {
    #[dialect]
    mod home {
        #[op]
        fn weave(a: Tensor<i32, [B], N>, b: Tensor<i32, N>, y: Out<i32, [B], { 3 * N }>) {
            y[[.., 3 * i + 1]] = a[[.., N - 1 - i]];
            y[[.., 3 * i]] = b[[i]];
            y[[.., 3 * i + 2]] = a[[.., i]] * b[[i]];
        }
    }
    in_every_form::<home::weave>(|op| {
        let woven = array![[5, 2, 5, 6, 1, 12], [5, 4, 15, 6, 3, 24]];
        op.gives(&[&array![[1, 2], [3, 4]], &array![5, 6]], &[&woven]);
        let empty = Array1::<i32>::zeros(0);
        op.gives(&[&empty, &empty], &[&empty]);
    });
}

#[test]
fn a_statement_with_no_points_reads_nothing() {
    #[dialect]
    mod home {
        #[op]
        fn apart(
            x: Tensor<i32, M, N>,
            at: Scalar<usize>,
            sliced: Out<i32, M, N>,
            placed: Out<i32, N, M>,
            ranged: Out<i32, M, N>,
        ) {
            sliced[[m, n]] = sliced.get([m - 1, n]).unwrap_or(0) + x[[m, at]];
            placed[[n, x[[m, 0]]]] = x[[m, n]];
            ranged[[m, n]] = sum(0..x[[at, at]], |_k| x[[m, n]]);
        }
    }
    in_every_form::<home::apart>(|op| {
        op.gives(
            &[&array![[1, 5], [0, 2]], &arr0(1usize)],
            &[
                &array![[5, 5], [7, 7]],
                &array![[0, 1], [2, 5]],
                &array![[2, 10], [0, 4]],
            ],
        );
        for shape in [(2, 0), (0, 2)] {
            let empty = Array2::<i32>::zeros(shape);
            op.gives(
                &[&empty, &arr0(1usize)],
                &[&empty, &empty.t().to_owned(), &empty],
            );
        }
    });
}

#[test]
fn an_empty_reduction_in_a_loop_reads_nothing() {
    #[dialect]
    mod home {
        #[op]
        fn scaled(x: Tensor<i32, M, N>, at: Scalar<usize>, y: Out<i32, M>) {
            y[[m]] = sum(|n| x[[m, n]] * x[[m, at]] + y.get([m - 1]).unwrap_or(0)) + 1;
        }
    }
    in_every_form::<home::scaled>(|op| {
        op.gives(&[&array![[1, 2], [3, 4]], &arr0(1usize)], &[&array![7, 43]]);
        op.gives(
            &[&Array2::<i32>::zeros((2, 0)), &arr0(1usize)],
            &[&array![1, 1]],
        );
    });
}
