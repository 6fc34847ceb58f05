use opsmith::prelude::*;

#[op]
fn relu(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = if x[[i]] > 0.0 { x[[i]] };
}

fn main() {}
