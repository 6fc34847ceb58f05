use opsmith::prelude::*;

#[op]
fn count(x: Tensor<bool, N>, y: Out<bool>) {
    y[[]] = sum(|i| x[[i]]);
}

fn main() {}
