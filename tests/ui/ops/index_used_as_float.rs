use opsmith::prelude::*;

#[op]
fn ramp(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] * i;
}

fn main() {}
