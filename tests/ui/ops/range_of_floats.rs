use opsmith::prelude::*;

#[op]
fn total(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = sum(0..x[[i]], |j| x[[j]]);
}

fn main() {}
