use opsmith::dialects::linalg;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        linalg::transpose { input, permutation: linalg::transpose(..), .. } => input,
    }
}

fn main() {
    let _ = rules();
}
