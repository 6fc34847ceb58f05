use opsmith::prelude::*;

#[pass]
fn count(_: &mut Module) -> usize {
    3
}

fn main() {}
