use opsmith::prelude::*;

#[dialect]
mod my {
    #[op = "effects"]
    fn log(x: Value);
}

fn main() {}
