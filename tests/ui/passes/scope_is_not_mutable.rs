use opsmith::prelude::*;

#[pass]
fn look(module: &Module) {}

fn main() {}
