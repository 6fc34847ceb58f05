use opsmith::prelude::*;

#[op]
fn count(at: Tensor<i32, N>, y: Out<i32, N>) {
    t[[at[[i]]]] = 1;
    y[[i]] = t[[i]];
}

fn main() {}
