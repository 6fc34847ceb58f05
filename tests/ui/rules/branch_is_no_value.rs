use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::subf(x, y) => if x == y { "zero" } else { x },
    }
}

fn main() {
    let _ = rules();
}
