use opsmith::prelude::*;

#[op]
fn total(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] + sum(0..=i, |j| y[[j]]);
}

fn main() {}
