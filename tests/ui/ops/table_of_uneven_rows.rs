use opsmith::prelude::*;

#[op]
fn weigh(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] * sum(|j, k| [[1.0, 2.0], [3.0]][j][k]);
}

fn main() {}
