use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op]
    fn jump(to: Successor<Value>);
}

fn main() {}
