use opsmith::prelude::*;

#[op]
fn negate<T: Float>(x: Tensor<T, N>, y: Out<T, N>) {
    y[[i]] = -x[[i]];
}

#[op]
fn first(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m]] = negate(x)[[m]];
}

fn main() {}
