use opsmith::prelude::*;

#[op]
fn prefix(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = sum(0..i, |k| x[[k]]);
}

fn main() {}
