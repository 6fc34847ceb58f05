use opsmith::prelude::*;

#[op]
fn grow(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = exp(x[[i]]);
}

fn main() {}
