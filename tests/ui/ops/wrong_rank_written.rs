use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m, n]] = x[[m, n]];
}

fn main() {}
