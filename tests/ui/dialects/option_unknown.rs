use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(pure)]
    fn neg(x: Value) -> Value;
}

fn main() {}
