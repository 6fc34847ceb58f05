use opsmith::dialects::linalg;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        linalg::transpose { input, permutaton: [0], .. } => input,
    }
}

fn main() {
    let _ = rules();
}
