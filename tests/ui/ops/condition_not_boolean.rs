use opsmith::prelude::*;

#[op]
fn mask(x: Tensor<i32, N>, y: Out<i32, N>) {
    y[[i]] = if x[[i]] { 1 } else { 0 };
}

fn main() {}
