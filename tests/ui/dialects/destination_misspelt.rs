use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(destination = output)]
    fn clear(outputs: Vec<Value>) -> Vec<Value>;
}

fn main() {}
