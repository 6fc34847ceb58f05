use opsmith::prelude::*;

#[op]
fn skip(x: Tensor<f32, H, W>, y: Out<f32, P, Q>, #[default([1, 1])] strides: [usize; 2]) {
    y[[i, j]] = x[[i * strides[0], j * strides[1]]];
}

#[op]
fn thin(x: Tensor<f32, H, W>, y: Out<f32, P, Q>) {
    y[[i, j]] = skip(x).strides([2])[[i, j]];
}

fn main() {}
