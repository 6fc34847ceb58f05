use opsmith::dialects::tensor;
use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        tensor::extract(x, 0) => x,
    }
}

fn main() {
    let _ = rules();
}
