use opsmith::prelude::*;

struct Size;

#[pass]
fn tile(_: &mut Func, _size: Size) {}

fn main() {}
