use opsmith::prelude::*;

#[op]
fn double(x: Tensor<f32, N>, y: Out<f32, N>) {
    let t: Tensor<f32, N>;
    t[[i]] = t[[i]] * 2.0 + x[[i]];
    y[[i]] = t[[i]];
}

fn main() {}
