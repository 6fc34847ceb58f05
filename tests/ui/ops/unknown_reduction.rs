use opsmith::prelude::*;

#[op]
fn average(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m]] = mean(|n| x[[m, n]]);
}

fn main() {}
