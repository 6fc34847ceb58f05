// Two errors: it points at both rules.
use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::subi(x, x) | arith::xori(x, x) => x,
        arith::xori(y, y) if y.has_one_use() => y,
    }
}

fn main() {
    let _ = rules();
}
