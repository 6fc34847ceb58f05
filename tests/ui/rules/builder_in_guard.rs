use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op, f: &Builder) -> Value {
    match op {
        arith::negf(x) if f.emit(arith::negf(x)).is_ok() => x,
    }
}

fn main() {
    let _ = rules();
}
