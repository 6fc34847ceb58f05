use opsmith::dialects::arith;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::subf { #[cfg(false)] lhs, .. } => lhs,
    }
}

fn main() {
    let _ = rules();
}
