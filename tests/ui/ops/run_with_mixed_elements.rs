use opsmith::ndarray::array;
use opsmith::prelude::*;

#[op]
fn add<T: Float>(a: Tensor<T, M, N>, b: Tensor<T, M, N>, y: Out<T, M, N>) {
    y[[m, n]] = a[[m, n]] + b[[m, n]];
}

fn main() -> Result<()> {
    add::run(&array![[1f32]], &array![[1f64]])?;
    Ok(())
}
