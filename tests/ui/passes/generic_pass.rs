use opsmith::prelude::*;

#[pass]
fn tile<const SIZE: usize>(func: &mut Func) {}

fn main() {}
