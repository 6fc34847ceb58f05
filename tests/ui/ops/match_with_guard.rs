use opsmith::prelude::*;

#[op]
fn pick(x: Tensor<i32, N>, y: Out<i32, N>) {
    y[[i]] = match x[[i]] {
        0 if i > 2 => 1,
        _ => 2,
    };
}

fn main() {}
