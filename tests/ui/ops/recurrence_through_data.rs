use opsmith::prelude::*;

#[op]
fn depth(parent: Tensor<i32, N>, y: Out<i32, N>) {
    y[[i]] = y[[parent[[i]]]] + 1;
}

fn main() {}
