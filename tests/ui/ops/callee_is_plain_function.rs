use opsmith::prelude::*;

fn half(value: f32) -> f32 {
    value * 0.5
}

#[op]
fn halve(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = half(x[[i]]);
}

fn main() {}
