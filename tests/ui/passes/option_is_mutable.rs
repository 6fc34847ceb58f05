use opsmith::prelude::*;

#[pass]
fn count(func: &mut Func, total: &mut usize) {}

fn main() {}
