use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, N>, y: Out<f32, N>) {
    t[[i, j]] = x[[i]];
    y[[i]] = t[[i, 0]];
}

fn main() {}
