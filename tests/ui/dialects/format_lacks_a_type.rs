use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(same_type, format = "$x attr-dict")]
    fn neg(x: Value) -> Value;
}

fn main() {}
