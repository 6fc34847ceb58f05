// Two errors: any two of the reads have an order, and it points at the first and the last.
use opsmith::prelude::*;

#[op]
fn relax(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
    y[[i, j]] = x[[i, j]]
        + y.get([i, j - 1]).unwrap_or(0.0)
        + y.get([i - 1, j + 1]).unwrap_or(0.0)
        + y.get([i + 1, j + 1]).unwrap_or(0.0);
}

fn main() {}
