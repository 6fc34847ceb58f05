// Two errors: it points at both rules.
use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::subf(x, _) => x,
        arith::subf(x, arith::negf(_)) => x,
    }
}

fn main() {
    let _ = rules();
}
