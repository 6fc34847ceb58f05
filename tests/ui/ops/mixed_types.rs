use opsmith::prelude::*;

#[op]
fn add(a: Tensor<f32, N>, b: Tensor<f64, N>, y: Out<f32, N>) {
    y[[i]] = a[[i]] + b[[i]];
}

fn main() {}
