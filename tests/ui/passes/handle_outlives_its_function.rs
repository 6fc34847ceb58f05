use opsmith::prelude::*;

#[pass]
fn keep(func: &mut Func) {
    let _kept: Op<'static> = func.op();
}

fn main() {}
