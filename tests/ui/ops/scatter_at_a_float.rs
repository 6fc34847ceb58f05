use opsmith::prelude::*;

#[op]
fn count(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[x[[i]]]] += 1.0;
}

fn main() {}
