use opsmith::prelude::*;

fn declare<const N: usize>() {
    #[op]
    fn total(x: Tensor<f32, N>, y: Out<f32>) {
        y[[]] = sum(|n| x[[n]]);
    }
}

fn main() {
    declare::<4>();
}
