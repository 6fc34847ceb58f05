use opsmith::prelude::*;

#[op]
fn product(a: Tensor<f32, M, K>, b: Tensor<f32, K, N>, c: Out<f32, M, N>) {
    c[[m, n]] = sum(|k| a[[m, k]] * b[[n, k]]);
}

fn main() {}
