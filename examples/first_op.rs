//! Declares an op, builds a function from it, and calls that on arrays.

use opsmith::ndarray::{Array2, array};
use opsmith::prelude::*;

/// A dense layer followed by `relu`.
#[op]
fn dense_relu<T: Float>(x: Tensor<T, M, K>, w: Tensor<T, K, N>, b: Tensor<T, N>, y: Out<T, M, N>) {
    y[[m, n]] = (sum(|k| x[[m, k]] * w[[k, n]]) + b[[n]]).max(0.0);
}

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [
        tensor::<f32>([DYNAMIC, 3]),
        tensor::<f32>([3, 2]),
        tensor::<f32>([2]),
    ];
    module.func("layer", inputs, |f, [x, w, b]| {
        Ok([f.emit(dense_relu(x, w, b))?])
    })?;
    println!("{module}");

    let program = Program::compile(&module, &Target::host())?;
    let x = array![[1f32, 2., 3.], [-4., 5., -6.]];
    let w = array![[1f32, 0.], [0., 1.], [1., 1.]];
    let y: Array2<f32> = program.call("layer", (&x, &w, &array![0.5f32, 2.]))?;
    println!("{y}");
    assert_eq!(y, array![[4.5, 7.], [0., 1.]]);
    Ok(())
}
