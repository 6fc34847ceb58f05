use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op]
    fn neg(x: Tensor<f32, N>) -> Value;
}

fn main() {}
