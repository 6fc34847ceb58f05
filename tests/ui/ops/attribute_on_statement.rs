use opsmith::prelude::*;

#[op]
fn twice<T: Float>(x: Tensor<T, N>, y: Out<T, N>) {
    y[[i]] = x[[i]];
    #[cfg(false)]
    y[[i]] += x[[i]];
}

fn main() {}
