use opsmith::prelude::*;

#[op(loops(k, m))]
fn row_sum(x: Tensor<f32, M, N>, y: Out<f32, M>) {
    y[[m]] = sum(|n| x[[m, n]]);
}

fn main() {}
