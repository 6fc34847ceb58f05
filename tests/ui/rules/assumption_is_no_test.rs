use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn no_comparison(op: Op) -> Value {
    match op {
        #[assume(x % 2)]
        arith::divsi(x, arith::constant(2)) => arith::shrsi(x, 1),
    }
}

fn main() {}
