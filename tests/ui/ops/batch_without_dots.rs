use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, [B]>, y: Out<f32, [B]>) {
    y[[..]] = x[[0]];
}

fn main() {}
