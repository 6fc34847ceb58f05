use opsmith::prelude::*;

#[op]
fn again(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = again(x)[[i]];
}

fn main() {}
