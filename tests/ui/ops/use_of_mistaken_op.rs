use opsmith::prelude::*;

#[op]
fn negate(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = -x[[j]];
}

#[op]
fn twice(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[i]] = negate(x)[[i]];
}

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("main", [tensor::<f32>([4])], |f, [x]| {
        Ok([f.emit(twice(negate(x)))?])
    })
}
