use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, [A], [B]>, y: Out<f32, [A]>) {
    y[[..]] = x[[..]];
}

fn main() {}
