use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn unbound(op: Op) -> Value {
    match op {
        #[assume(y > 0)]
        arith::divsi(x, arith::constant(2)) => arith::shrui(x, 1),
    }
}

fn main() {}
