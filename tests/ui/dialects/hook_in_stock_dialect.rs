use opsmith::prelude::*;

#[dialect(stock, name = "index")]
mod my {
    #[op(verify = |_| Ok(()))]
    fn add(lhs: Value, rhs: Value) -> Value;
}

fn main() {}
