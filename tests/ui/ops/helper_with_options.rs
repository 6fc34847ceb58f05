use opsmith::prelude::*;

#[op(loops(i))]
fn twice<T: Float>(x: T) -> T {
    x + x
}

fn main() {}
