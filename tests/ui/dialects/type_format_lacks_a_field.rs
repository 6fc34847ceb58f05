use opsmith::prelude::*;

#[dialect]
mod demo {
    #[mlir_type(format = "`<` $degree `>`")]
    struct Ring {
        degree: i64,
        modulus: i64,
    }
}

fn main() {}
