use opsmith::prelude::*;

#[op]
fn copy(x: Tensor<f32, N>, y: Out<f32, N>) {
    let t: Tensor<f32, K>;
    t[[k]] = x[[0]];
    y[[i]] = sum(|k| t[[k]]);
}

fn main() {}
