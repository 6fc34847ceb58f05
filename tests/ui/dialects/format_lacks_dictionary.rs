use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(format = "$x `:` type($x)")]
    fn log(x: Value);
}

fn main() {}
