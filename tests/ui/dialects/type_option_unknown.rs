use opsmith::prelude::*;

#[dialect]
mod demo {
    #[mlir_type(syntax = "`<` $degree `>`")]
    struct Ring {
        degree: i64,
    }
}

fn main() {}
