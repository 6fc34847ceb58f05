//! The same ops on buffers.

use super::ops::{embed, matmul, max_pool, pool, softmax};
use crate::support::{both_paths, stock};
use opsmith::dialects::linalg;
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;

#[test]
fn ones_times_twos_named_and_generic() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let types = || [[4, 16], [16, 8], [4, 8]].map(memref::<f32>);
    module.func("generic", types(), |f, [a, b, c]| {
        f.emit(matmul(a, b).into(c)).map(|_| [])
    })?;
    module.func("named", types(), |f, [a, b, c]| {
        f.emit(linalg::matmul(a, b).into(c).named()).map(|_| [])
    })?;
    let text = stock("mlir-opt", &[], &module.to_string());
    assert_eq!(
        ["linalg.generic", "linalg.matmul"].map(|op| text.matches(op).count()),
        [1, 1]
    );
    let (a, b) = (
        Array2::<f32>::ones((4, 16)),
        Array2::from_elem((16, 8), 2f32),
    );
    for program in both_paths(&module) {
        for name in ["generic", "named"] {
            let mut c = Array2::<f32>::zeros((4, 8));
            for total in [32.0, 64.0] {
                program.call::<()>(name, (&a, &b, &mut c))?;
                assert_eq!(c, Array2::from_elem((4, 8), total));
            }
        }
    }
    Ok(())
}

#[test]
fn temporaries_windows_and_gathers() -> Result<()> {
    #[op]
    fn prefix(x: Tensor<f32, N>, y: Out<f32, P>) {
        y[[i]] = x[[i]];
    }
    let context = Context::new();
    let mut module = Module::new(&context);
    for (suffix, size) in [
        ("static", (|size| size) as fn(usize) -> usize),
        ("dynamic", |_| DYNAMIC),
    ] {
        let (floats, ids) = (
            |length| memref::<f32>([size(length)]),
            memref::<i64>([size(2)]),
        );
        let square = || memref::<f32>([size(2); 2]);
        module.func(
            &format!("softmax_{suffix}"),
            [square(), square()],
            |f, [x, y]| f.emit(softmax(x).into(y)).map(|_| []),
        )?;
        module.func(
            &format!("embed_{suffix}"),
            [square(), ids.clone(), square()],
            |f, [table, ids, rows]| f.emit(embed(table, ids).into(rows)).map(|_| []),
        )?;
        module.func(
            &format!("windows_{suffix}"),
            [floats(5), floats(2), ids, floats(2), floats(4)],
            |f, [x, best, place, first, slid]| {
                f.emit(pool(x, 2).into(best).into(place))?;
                f.emit(prefix(x).into(first))?;
                f.emit(max_pool(x, first).into(slid)).map(|_| [])
            },
        )?;
    }
    stock(
        "mlir-opt",
        &["--buffer-deallocation-pipeline"],
        &module.to_string(),
    );
    for program in both_paths(&module) {
        for suffix in ["static", "dynamic"] {
            let (x, mut y) = (
                array![[3f32, 3.], [1., f32::NEG_INFINITY]],
                Array2::from_elem((2, 2), f32::NAN),
            );
            program.call::<()>(&format!("softmax_{suffix}"), (&x, &mut y))?;
            assert_eq!(y, array![[0.5, 0.5], [1., 0.]]);
            program.call::<()>(&format!("embed_{suffix}"), (&x, &array![-1i64, 0], &mut y))?;
            assert_eq!(y, array![[0., 0.], [3., 3.]]);

            let [mut best, mut first, mut slid] =
                [2, 2, 4].map(|size| Array1::from_elem(size, 99f32));
            let (x, mut place) = (array![1f32, 4., 3., 2., 8.], array![9i64, 9]);
            program.call::<()>(
                &format!("windows_{suffix}"),
                (&x, &mut best, &mut place, &mut first, &mut slid),
            )?;
            assert_eq!((best, place), (array![4., 3.], array![1, 0]));
            assert_eq!((first, slid), (array![1., 4.], array![4., 4., 3., 8.]));
        }
    }
    Ok(())
}
