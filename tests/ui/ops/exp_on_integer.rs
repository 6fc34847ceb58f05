use opsmith::prelude::*;

#[op]
fn grow(x: Tensor<i32, N>, y: Out<i32, N>) {
    y[[i]] = x[[i]].exp();
}

fn main() {}
