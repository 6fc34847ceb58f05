use opsmith::prelude::*;

#[op]
fn shift(x: Tensor<u8, N>, y: Out<u8, N>) {
    y[[i]] = x[[i]] + 256;
}

fn main() {}
