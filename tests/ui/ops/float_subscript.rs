use opsmith::prelude::*;

#[op]
fn pick(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[x[[i]]]];
}

fn main() {}
