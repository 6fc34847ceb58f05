use opsmith::prelude::*;

#[op]
fn relu(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]].max();
}

fn main() {}
