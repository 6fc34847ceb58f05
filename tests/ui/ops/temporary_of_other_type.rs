use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, N>, y: Out<f32, N>) {
    let t: Vec<f32>;
    t[[i]] = x[[i]];
    y[[i]] = t[[i]];
}

fn main() {}
