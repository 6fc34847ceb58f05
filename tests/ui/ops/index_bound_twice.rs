use opsmith::prelude::*;

#[op]
fn total(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m]] = sum(|k, k| x[[m, k]]);
}

fn main() {}
