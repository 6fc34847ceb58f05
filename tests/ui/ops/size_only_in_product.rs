use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, { M * N }>, y: Out<f32, { M * N }>) {
    y[[i]] = x[[i]];
}

fn main() {}
