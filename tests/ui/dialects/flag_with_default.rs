use opsmith::prelude::*;

#[dialect]
mod my {
    #[op]
    fn round(x: Value, #[default(true)] up: Flag) -> Value;
}

fn main() {}
