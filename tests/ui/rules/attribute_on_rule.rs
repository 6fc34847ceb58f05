use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        #[benefit(2)]
        arith::negf(x) => x,
    }
}

fn main() {
    let _ = rules();
}
