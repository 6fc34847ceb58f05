//! Moves each `linalg.generic` to a function, tiles each by its shape, and inlines them again.

use opsmith::dialects::linalg;
use opsmith::ndarray::Array2;
use opsmith::prelude::*;

/// The matrix product, with negative elements clamped to zero.
#[op]
fn layer<T: Float>(x: Tensor<T, M, K>, w: Tensor<T, K, N>, y: Out<T, M, N>) {
    total[[m, n]] = sum(|k| x[[m, k]] * w[[k, n]]);
    y[[m, n]] = total[[m, n]].max(0.0);
}

/// Moves each `linalg.generic` into a private function of its own.
#[pass]
fn outline_kernels(module: &mut Module) -> Result<()> {
    module.outline_each("kernel", |op| op.is::<linalg::generic>())?;
    Ok(())
}

/// Tiles each structured op by its own shape.
#[pass]
fn tile_by_shape(func: &mut Func) -> Result<()> {
    func.tile_each(|op| match op.loop_sizes() {
        [_, _, _] => Some(Tiling::new([8, 64, 16]).order([1, 0, 2])),
        [_, Some(256..)] => Some(Tiling::innermost([128])),
        [_, _] => Some(Tiling::new([4, 4]).threads()),
        _ => None,
    })
}

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [[DYNAMIC, 50], [50, 300], [300, 10]].map(tensor::<f32>);
    module.func("net", inputs, |f, [x, v, w]| {
        Ok([f.emit(layer(layer(x, v), w))?])
    })?;

    let passes = Pipeline::new().pass(outline_kernels).pass(tile_by_shape);
    passes.stock("inline").run(&mut module)?;
    println!("{module}");

    // Sums of small whole numbers are exact in any order.
    let [x, v, w] = [[21, 50], [50, 300], [300, 10]]
        .map(|shape| Array2::from_shape_fn(shape, |(i, j)| ((3 * i + j) % 5) as f32 - 2.0));
    let found: Array2<f32> =
        Program::compile(&module, &Target::host())?.call("net", (&x, &v, &w))?;
    let clamp = |value: f32| value.max(0.0);
    assert_eq!(found, x.dot(&v).mapv(clamp).dot(&w).mapv(clamp));
    println!("The tiled code gives the same numbers as ndarray.");
    Ok(())
}
