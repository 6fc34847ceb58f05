use opsmith::prelude::*;

#[op]
fn spread(x: Tensor<f32, N>, y: Out<f32, { 2 * N }>) {
    y[[2 * i]] = x[[i]];
}

fn main() {}
