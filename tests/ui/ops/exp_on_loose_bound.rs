use opsmith::prelude::*;

#[op]
fn grow<T: Num>(x: Tensor<T, N>, y: Out<T, N>) {
    y[[i]] = x[[i]].exp();
}

fn main() {}
