use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::negf(x) | arith::subf(_, _) => x,
    }
}

fn main() {
    let _ = rules();
}
