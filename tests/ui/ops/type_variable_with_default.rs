use opsmith::prelude::*;

#[op]
fn copy<T: Float = f32>(x: Tensor<T, N>, y: Out<T, N>) {
    y[[i]] = x[[i]];
}

fn main() {}
