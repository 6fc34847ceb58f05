use opsmith::prelude::*;

#[op]
fn copy<T: Float>(x: Tensor<T, T>, y: Out<T, N>) {
    y[[i]] = x[[i]];
}

fn main() {}
