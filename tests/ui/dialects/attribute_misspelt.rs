use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op]
    fn mark(#[default(1)] level: i64);
}

fn main() {
    _ = demo::mark().levels(2);
}
