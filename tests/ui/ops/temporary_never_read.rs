use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, N>, y: Out<f32, N>) {
    t[[i]] = x[[i]];
    y[[i]] = x[[i]];
}

fn main() {}
