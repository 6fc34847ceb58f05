use opsmith::prelude::*;

#[pass]
fn grow(func: &mut Func) {
    func.module();
}

fn main() {}
