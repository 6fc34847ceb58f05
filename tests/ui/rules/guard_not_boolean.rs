use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::negf(x) if x.use_count() => x,
    }
}

fn main() {
    let _ = rules();
}
