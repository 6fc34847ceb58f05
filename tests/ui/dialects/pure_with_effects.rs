use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(pure, writes = to)]
    fn clear(to: Value<MemRef>);
}

fn main() {}
