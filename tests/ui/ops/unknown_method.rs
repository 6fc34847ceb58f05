use opsmith::prelude::*;

#[op]
fn squash(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]].sigmoid();
}

fn main() {}
