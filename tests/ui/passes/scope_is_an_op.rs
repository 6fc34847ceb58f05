use opsmith::prelude::*;

#[pass]
fn look(op: Op) {}

fn main() {}
