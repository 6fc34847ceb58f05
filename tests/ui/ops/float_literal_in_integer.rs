use opsmith::prelude::*;

#[op]
fn scale(x: Tensor<i32, N>, y: Out<i32, N>) {
    y[[i]] = x[[i]] * 0.5;
}

fn main() {}
