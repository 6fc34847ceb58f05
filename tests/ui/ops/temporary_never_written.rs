use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, N>, y: Out<f32, N>) {
    let t: Tensor<f32, N>;
    y[[i]] = x[[i]] + t[[i]];
}

fn main() {}
