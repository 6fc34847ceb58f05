use opsmith::prelude::*;

#[op]
fn half<T: Float>(value: T) -> T {
    value * 0.5
}

#[op]
fn halve(x: Tensor<i32, N>, y: Out<i32, N>) {
    y[[i]] = half(x[[i]]);
}

fn main() {}
