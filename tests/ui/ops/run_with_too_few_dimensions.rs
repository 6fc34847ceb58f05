use opsmith::ndarray::array;
use opsmith::prelude::*;

#[op]
fn transpose(x: Tensor<f32, [B], M, N>, y: Out<f32, [B], N, M>) {
    y[[.., n, m]] = x[[.., m, n]];
}

fn main() -> Result<()> {
    transpose::run(&array![1f32])?;
    Ok(())
}
