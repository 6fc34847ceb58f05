use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(loop_like = body, region_branch)]
    fn repeat(body: Region);
}

fn main() {}
