use opsmith::prelude::*;

#[dialect]
mod demo {
    #[op(format = "attr-dict $body")]
    fn scope(body: Region);
}

fn main() {}
