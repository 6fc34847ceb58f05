use opsmith::prelude::*;

pub const GAIN: f32 = 2.0;

#[op]
fn amplify(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] * GAIN;
}

fn main() {}
