use opsmith::prelude::*;

#[op]
fn add(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]].saturating_add(1.0);
}

fn main() {}
