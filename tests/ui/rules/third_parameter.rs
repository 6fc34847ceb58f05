use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op, f: &Builder, limit: usize) -> Value {
    match op {}
}

fn main() {
    let _ = rules();
}
