use opsmith::prelude::*;

#[op]
fn first(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = {
        let (a, b) = (x[[i]], 1.0, 2.0);
        a + b
    };
}

fn main() {}
