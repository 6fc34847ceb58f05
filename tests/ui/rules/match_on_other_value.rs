use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op.name() {}
}

fn main() {
    let _ = rules();
}
