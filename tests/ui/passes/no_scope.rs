use opsmith::prelude::*;

#[pass]
fn nothing() {}

fn main() {}
