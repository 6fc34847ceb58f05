use opsmith::prelude::*;

#[dialect]
mod my {
    #[op(chooses = |_, _| None)]
    fn fork(test: Value<bool>, yes: Successor, no: Successor);
}

fn main() {}
