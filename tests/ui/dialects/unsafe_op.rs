use opsmith::prelude::*;

#[dialect]
mod my {
    #[op]
    unsafe fn peek(x: Value) -> Value;
}

fn main() {}
