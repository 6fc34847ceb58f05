use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(verify = is_valid)]
    fn log(x: Value);

    fn is_valid(_: Op) -> bool {
        true
    }
}

fn main() {}
