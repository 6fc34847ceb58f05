use opsmith::prelude::*;

#[op]
fn window(x: Tensor<f32, N>, y: Out<f32, P>) {
    y[[p]] = sum(|k| x[[p + k]]);
}

fn main() {}
