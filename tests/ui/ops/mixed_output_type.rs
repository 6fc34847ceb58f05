use opsmith::prelude::*;

#[op]
fn widen(x: Tensor<f32, N>, y: Out<f64, N>) {
    y[[i]] = x[[i]];
}

fn main() {}
