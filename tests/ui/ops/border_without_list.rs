use opsmith::prelude::*;

#[op]
fn shift(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x.clamped(i - 1);
}

fn main() {}
