//! A size that has the name of a Rust constant is that constant.

use crate::support::both_paths;
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;
use sizes::IMPORTED as RENAMED;
use std::f32::consts::E;

mod sizes {
    pub const IMPORTED: u32 = 3;
}

const BLOCK: usize = 4;
static STATIC: i64 = 2;

#[op]
fn mean(x: Tensor<f32, N, BLOCK>, y: Out<f32, N>) {
    y[[i]] = sum(|j| x[[i, j]]) / BLOCK as f32;
}

#[dialect]
mod fixed {
    const OWN: usize = 5;

    #[op]
    fn join(x: Tensor<f32, BLOCK>, y: Out<f32, { BLOCK + OWN }>) {
        y[[i]] = x.get([i]).unwrap_or(0.0);
    }
}

/// The type that `op` gives for a tensor of `shape`, or its error.
fn result(
    shape: &[usize],
    op: impl for<'f> Fn(&Builder<'f>, Value<'f>) -> Result<Value<'f>>,
) -> Result<Vec<Option<usize>>> {
    let (context, mut found) = (Context::new(), Vec::new());
    Module::new(&context).func("f", [tensor::<f32>(shape.to_vec())], |f, [x]| {
        found = op(f, x)?.shape();
        Ok([])
    })?;
    Ok(found)
}

#[test]
fn another_size_is_an_error_at_emission_or_when_the_code_runs() -> Result<()> {
    let error = result(&[1, 5], |f, x| f.emit(mean(x))).unwrap_err();
    assert!(
        error
            .message()
            .contains("dimension 1 of `x` is not its declared size `4`"),
        "{error}"
    );

    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([1, DYNAMIC])], |f, [x]| {
        Ok([f.emit(mean(x))?])
    })?;
    for program in both_paths(&module) {
        assert_eq!(
            program.call::<Array1<f32>>("f", &array![[1f32, 2., 3., 6.]])?,
            array![3.]
        );
        assert!(
            program
                .call::<Array1<f32>>("f", &Array2::<f32>::ones((1, 5)))
                .is_err()
        );
    }
    Ok(())
}

#[test]
fn imports_statics_and_local_constants_count() -> Result<()> {
    const LOCAL: usize = 7;

    #[op]
    fn spread(x: Tensor<f32, RENAMED>, y: Out<f32, RENAMED, STATIC, LOCAL>) {
        y[[i, j, k]] = x[[i]];
    }

    assert_eq!(result(&[3], |f, x| f.emit(spread(x)))?, [3, 2, 7].map(Some));
    assert!(result(&[4], |f, x| f.emit(spread(x))).is_err());
    Ok(())
}

#[test]
fn they_count_in_a_dialect_and_in_a_callee() -> Result<()> {
    #[op]
    fn caller(x: Tensor<f32, M, K>, y: Out<f32, M>) {
        y[[m]] = mean(x)[[m]];
    }

    assert_eq!(result(&[4], |f, x| f.emit(fixed::join(x)))?, [Some(9)]);
    assert!(result(&[3], |f, x| f.emit(fixed::join(x))).is_err());
    assert_eq!(result(&[2, 4], |f, x| f.emit(caller(x)))?, [Some(2)]);
    assert!(result(&[2, 5], |f, x| f.emit(caller(x))).is_err());
    Ok(())
}

#[test]
fn what_is_no_integer_leaves_the_size_free_and_a_negative_one_is_an_error() -> Result<()> {
    const BELOW: i32 = -1;

    #[op]
    fn free(x: Tensor<f32, E>, y: Out<f32, E>) {
        y[[e]] = x[[e]];
    }

    #[op]
    fn negative(x: Tensor<f32, BELOW>, y: Out<f32, BELOW>) {
        y[[i]] = x[[i]];
    }

    let size = E as usize + 4;
    assert_eq!(result(&[size], |f, x| f.emit(free(x)))?, [Some(size)]);
    let error = result(&[1], |f, x| f.emit(negative(x))).unwrap_err();
    assert!(
        error.message().contains("the constant `BELOW` is -1"),
        "{error}"
    );
    Ok(())
}
