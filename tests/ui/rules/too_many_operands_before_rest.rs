use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::negf(x, _, ..) => x,
    }
}

fn main() {
    let _ = rules();
}
