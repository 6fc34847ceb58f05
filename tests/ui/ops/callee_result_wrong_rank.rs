use opsmith::prelude::*;

#[op]
fn negate<T: Float>(x: Tensor<T, N>, y: Out<T, N>) {
    y[[i]] = -x[[i]];
}

#[op]
fn twice(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = negate(x)[[i, 0]];
}

fn main() {}
