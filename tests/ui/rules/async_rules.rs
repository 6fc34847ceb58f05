use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
async fn rules(op: Op) -> Value {
    match op {
        arith::negf(x) => x,
    }
}

fn main() {
    let _ = rules();
}
