use opsmith::dialects::arith;
use opsmith::prelude::*;

thread_local! {
    static KEPT: std::cell::Cell<Option<Value<'static>>> = const { std::cell::Cell::new(None) };
}

#[rewrite]
fn rules(op: Op) -> Value {
    match op {
        arith::negf(x) => {
            KEPT.set(Some(x));
            x
        }
    }
}

fn main() {
    let _ = rules();
}
