use opsmith::prelude::*;

#[op]
fn total(x: Tensor<f32, N>, y: Out<f32>) {
    y[[]] = fold((0.0, 1.0), |(a, b), i| a + b * x[[i]]).0;
}

fn main() {}
