use opsmith::prelude::*;

#[op]
fn clear(x: Tensor<f32, N>, y: Out<f32, N>) {
    x[[i]] = 0.0;
    y[[i]] = x[[i]];
}

fn main() {}
