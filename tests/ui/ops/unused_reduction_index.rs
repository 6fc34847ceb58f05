use opsmith::prelude::*;

#[op]
fn total(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = sum(|k| x[[i]]);
}

fn main() {}
