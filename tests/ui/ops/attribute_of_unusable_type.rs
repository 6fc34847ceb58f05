use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, N>, y: Out<f32, N>, label: String) {
    y[[i]] = x[[i]];
}

fn main() {}
