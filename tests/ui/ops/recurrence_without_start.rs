use opsmith::prelude::*;

#[op]
fn total(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = y[[i - 1]] + x[[i]];
}

fn main() {}
