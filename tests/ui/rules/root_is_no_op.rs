use opsmith::prelude::*;

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        [x] => x,
    }
}

fn main() {
    let _ = rules();
}
