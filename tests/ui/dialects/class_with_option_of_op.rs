use opsmith::prelude::*;

#[dialect]
mod my {
    #[class(effects)]
    fn unary(x: Value);
}

fn main() {}
