use opsmith::prelude::*;

#[op]
fn mean(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m]] = sum(|n| x[[m, n]]) / K as f32;
}

fn main() {}
