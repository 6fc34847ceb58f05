//! The program of a crate that uses the library of `libraries.rs`. ndarray gives the right values.
#![forbid(unsafe_code)]
#![deny(warnings)]

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

/// As in a second version of a crate.
mod twin {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use opsmith_runtime::ndarray::{Array2, Array3, Axis, Slice, array};
use opsmith_runtime::{Result, limit_threads};

fn matrix(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        ((7 * row + 3 * column) % 11) as f32 - 5.0
    })
}

fn products() -> Result<()> {
    let (even, odd) = (Slice::new(0, None, 2), Slice::new(1, None, 2));
    for (m, k, n) in [(0, 2, 3), (2, 0, 3), (1, 1, 1), (5, 7, 19), (130, 90, 140)] {
        let (a, b, dy) = (matrix(m, k), matrix(k, n), matrix(m, n));
        let expected = a.dot(&b);
        assert_eq!(kernels::product(&a, &*b)?, expected);
        assert_eq!(kernels::product(b.t(), a.t())?, expected.t());
        let gradients = (expected.clone(), dy.dot(&b.t()), a.t().dot(&dy));
        assert_eq!(kernels::product_vjp(&a, &b, &dy)?, gradients);

        let (mut dense, mut wide) = (matrix(m, n), matrix(m, 2 * n));
        kernels::product_into(&a, &b, &mut *dense)?;
        kernels::product_into(&a, &b, wide.slice_axis_mut(Axis(1), even))?;
        assert_eq!(
            (dense.view(), wide.slice_axis(Axis(1), even)),
            (expected.view(), expected.view())
        );
        assert_eq!(
            wide.slice_axis(Axis(1), odd),
            matrix(m, 2 * n).slice_axis(Axis(1), odd)
        );
    }
    Ok(())
}

fn message<T>(outcome: Result<T>) -> String {
    outcome
        .err()
        .map(|error| error.to_string())
        .unwrap_or_default()
}

fn main() -> Result<()> {
    limit_threads(1);
    products()?;
    limit_threads(0);
    products()?;
    assert_eq!(
        kernels::whole_product(&array![[1 << 40, 1]], &array![[2], [3]])?,
        array![[(1 << 41) + 3]]
    );

    let x = Array3::from_shape_fn((2, 1, 3), |(a, _, c)| (3 * a + c) as f64);
    let (y, x_gradient, factor_gradient) = kernels::scaled_vjp(&x, 2.0, &x)?;
    assert_eq!(
        (y, x_gradient, factor_gradient[[]]),
        (&x * 2.0 + 0.5, &x * 2.0, 55.0)
    );
    assert_eq!(
        kernels::pick(&[200, 0], &vec![1, 0])?,
        (array![0, 200], array![true, false])
    );
    assert_eq!(twin::ramp(&["a", "b"], 3)?, array![[0, 1, 2], [10, 11, 12]]);

    let mut total = [1.0, 2.0];
    kernels::double_into(&[10.0, 20.0], &mut total)?;
    assert_eq!(total, [12.0, 24.0]);

    let one = matrix(1, 1);
    let huge = one.broadcast((1 << 30, 1 << 30)).unwrap();
    for (found, expected) in [
        (message(kernels::product(huge, huge)), "not enough memory"),
        (
            message(kernels::pick(&[1], &[5])),
            "the index is 5, but the size is 1",
        ),
        (
            message(kernels::product(&matrix(2, 3), &matrix(4, 5))),
            "`product`",
        ),
        (
            message(kernels::product_vjp(
                &matrix(2, 3),
                &matrix(3, 5),
                &matrix(2, 4),
            )),
            "`product_vjp`: a cotangent",
        ),
        (
            message(kernels::product_into(
                &matrix(2, 3),
                &matrix(3, 5),
                &mut matrix(2, 4),
            )),
            "`product`",
        ),
        (
            message(kernels::scaled(&Array3::zeros((1, 1, 4)), 1.0)),
            "dimension 2 of `x` must be 3, but it is 4",
        ),
        (
            message(kernels::ramp(&[()], usize::MAX)),
            "too large for `size_n`",
        ),
        (message(kernels::ramp(&[()], 1 << 60)), "`ramp`: there is not enough memory"),
    ] {
        assert!(found.contains(expected), "{found:?} lacks {expected:?}");
    }
    println!("right");
    Ok(())
}
