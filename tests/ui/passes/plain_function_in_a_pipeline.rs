use opsmith::prelude::*;

fn tile(_: &mut Func) {}

fn passes() -> Pipeline {
    Pipeline::new().pass(tile)
}

fn main() {}
