use opsmith::prelude::*;

#[dialect]
mod my {
    #[op(name = "first", name = "second")]
    fn twice(x: Value) -> Value;
}

fn main() {}
