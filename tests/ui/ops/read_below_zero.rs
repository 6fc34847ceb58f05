use opsmith::prelude::*;

#[op]
fn previous(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i - 1]];
}

fn main() {}
