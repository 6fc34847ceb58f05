use opsmith::prelude::*;

#[op]
fn third(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = (x[[i]], 1.0).2;
}

fn main() {}
