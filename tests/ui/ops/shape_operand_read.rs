use opsmith::prelude::*;

#[op]
fn copy(x: Shape<N>, y: Out<f32, N>) {
    y[[i]] = x[[i]];
}

fn main() {}
