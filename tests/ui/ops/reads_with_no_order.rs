// Two errors: it points at both reads.
use opsmith::prelude::*;

#[op]
fn smooth(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = x[[i]] + y.get([i - 1]).unwrap_or(0.0) + y.get([i + 1]).unwrap_or(0.0);
}

fn main() {}
