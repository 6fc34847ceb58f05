use opsmith::prelude::*;

#[dialect]
mod demo {
    #[mlir_attribute]
    enum Mode {
        Fast,
        Slow(u8),
    }
}

fn main() {}
