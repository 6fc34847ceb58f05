use opsmith::prelude::*;

#[op]
fn choose(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = sum(|j| [x[[i]], 1.0][j]);
}

fn main() {}
