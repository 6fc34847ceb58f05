use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(call = callee)]
    fn call(callee: String);
}

fn main() {}
