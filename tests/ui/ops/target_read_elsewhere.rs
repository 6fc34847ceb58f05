use opsmith::prelude::*;

#[op]
fn reverse(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] + y[[N - 1 - i]];
}

fn main() {}
