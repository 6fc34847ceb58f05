use opsmith::prelude::*;

#[op]
fn copy(x: &Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]];
}

fn main() -> Result<()> {
    copy::run(&[1.0])?;
    Ok(())
}
