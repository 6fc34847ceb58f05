use opsmith::prelude::*;

#[op]
fn first(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m]] = x[[m]];
}

fn main() {}
