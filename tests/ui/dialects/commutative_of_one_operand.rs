use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(commutative)]
    fn neg(x: Value) -> Value;
}

fn main() {}
