use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(format = "`tag` $tag attr-dict")]
    fn mark(tag: Option<i64>);
}

fn main() {}
