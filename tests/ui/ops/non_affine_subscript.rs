use opsmith::prelude::*;

#[op]
fn squares(x: Tensor<f32, N>, y: Out<f32, P>) {
    y[[i]] = x[[i * i]];
}

fn main() {}
