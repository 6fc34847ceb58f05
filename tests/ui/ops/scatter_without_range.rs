use opsmith::prelude::*;

#[op]
fn mark(at: Tensor<i32, N>, y: Out<i32, N>) {
    y[[at[[0]] + j]] = 1;
}

fn main() {}
