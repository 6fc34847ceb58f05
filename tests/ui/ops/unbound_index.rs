use opsmith::prelude::*;

#[op]
fn row_sum(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m]] = x[[m, k]];
}

fn main() {}
