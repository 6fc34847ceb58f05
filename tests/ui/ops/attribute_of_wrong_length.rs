use opsmith::prelude::*;

#[op]
fn skip(x: Tensor<f32, H, W>, y: Out<f32, P, Q>, #[default([1, 1])] strides: [usize; 2]) {
    y[[i, j]] = x[[i * strides[0], j * strides[1]]];
}

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("main", [tensor::<f32>([4, 4])], |f, [x]| {
        Ok([f.emit(skip(x).strides([2]))?])
    })
}
