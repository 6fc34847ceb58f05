use opsmith::prelude::*;

#[op]
fn extremes(x: Tensor<f32, N>, low: Out<f32>, high: Out<f32>) {
    low[[]] = min(|i| x[[i]]);
    high[[]] = max(|i| x[[i]]);
}

#[op]
fn lowest(x: Tensor<f32, N>, y: Out<f32>) {
    y[[]] = extremes(x)[[]];
}

fn main() {}
