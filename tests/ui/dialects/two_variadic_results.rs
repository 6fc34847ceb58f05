use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op]
    fn split(x: Value) -> (Vec<Value>, Vec<Value>);
}

fn main() {}
