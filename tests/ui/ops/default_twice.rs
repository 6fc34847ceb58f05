use opsmith::prelude::*;

#[op]
fn scale(x: Tensor<f32, N>, #[default(1.0)] #[default(2.0)] by: f32, y: Out<f32, N>) {
    y[[i]] = x[[i]] * by;
}

fn main() {}
