use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(format = "$rest `,` $last attr-dict")]
    fn pack(rest: Vec<Value<f32>>, last: Value<f32>);
}

fn main() {}
