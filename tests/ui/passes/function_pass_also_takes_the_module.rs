use opsmith::prelude::*;

#[pass]
fn grow(func: &mut Func, module: &mut Module) {}

fn main() {}
