use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(purely)]
    fn neg(x: Value) -> Value;
}

fn main() {}
