use opsmith::prelude::*;

#[op]
fn grow(x: Tensor<f64, N>, y: Out<f64, N>) {
    y[[i]] = f32::exp(x[[i]]);
}

fn main() {}
