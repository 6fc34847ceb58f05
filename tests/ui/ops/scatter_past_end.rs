use opsmith::prelude::*;

#[op]
fn shift(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i + 1]] = x[[i]];
}

fn main() {}
