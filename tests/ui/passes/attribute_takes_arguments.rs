use opsmith::prelude::*;

#[pass(name = "other")]
fn tile(func: &mut Func) {}

fn main() {}
