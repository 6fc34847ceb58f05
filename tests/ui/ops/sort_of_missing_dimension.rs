use opsmith::prelude::*;

#[op]
fn order(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x.sort(1).0[[i]];
}

fn main() {}
