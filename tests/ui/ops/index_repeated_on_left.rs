use opsmith::prelude::*;

#[op]
fn diagonal(x: Tensor<f32, N>, y: Out<f32, N, N>) {
    y[[i, i]] = x[[i]];
}

fn main() {}
