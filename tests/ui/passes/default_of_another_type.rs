use opsmith::prelude::*;

#[pass]
fn tile(_: &mut Func, #[default(1.5)] _size: usize) {}

fn main() {}
