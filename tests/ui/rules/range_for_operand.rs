use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::addi(x, 0..=1) => x,
    }
}

fn main() {
    let _ = rules();
}
