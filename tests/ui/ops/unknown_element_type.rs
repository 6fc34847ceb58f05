use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<T, N>, y: Out<T, N>) {
    y[[i]] = x[[i]];
}

fn main() {}
