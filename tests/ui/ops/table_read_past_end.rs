use opsmith::prelude::*;

#[op]
fn weigh(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] * sum(0..4, |j| [1.0, 2.0, 1.0][j]);
}

fn main() {}
