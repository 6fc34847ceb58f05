use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(format = "$y attr-dict `:` type($x)")]
    fn log(x: Value);
}

fn main() {}
