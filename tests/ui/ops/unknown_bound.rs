use opsmith::prelude::*;

#[op]
fn copy<T: Floating>(x: Tensor<T, N>, y: Out<T, N>) {
    y[[i]] = x[[i]];
}

fn main() {}
