use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    let limit = 2;
    match op {}
}

fn main() {
    let _ = rules();
}
