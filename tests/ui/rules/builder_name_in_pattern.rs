use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op, f: &Builder) -> Value {
    match op {
        arith::negf(f) => f,
    }
}

fn main() {
    let _ = rules();
}
