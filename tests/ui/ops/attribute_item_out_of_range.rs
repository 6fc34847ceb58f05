use opsmith::prelude::*;

#[op]
fn skip(x: Tensor<f32, H, W>, y: Out<f32, P, Q>, #[default([1, 1])] strides: [usize; 2]) {
    y[[i, j]] = x[[i * strides[0], j * strides[2]]];
}

fn main() {}
