use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op, f: &Builder) -> Value {
    match op {
        arith::negf(x) => {
            f.replace(op, [x])?;
            op.operand(0)
        }
    }
}

fn main() {
    let _ = rules();
}
