//! `Program::compile` takes less than passes produce, so this restates a module in what it does take.
//!
//! A pass under check may be wrong, so its vector ops cannot be trusted to stay in range. As plain
//! loops, each of their accesses is checked.

mod lanes;
mod narrow;
mod reductions;
mod state;
mod transfers;
mod vectors;

pub use narrow::Widths;
use opsmith_builder::{Module, Op, Result, Value};

pub struct Plain<'c> {
    pub module: Module<'c>,
    pub widths: Widths,
}

impl<'c> Plain<'c> {
    pub fn new(mut module: Module<'c>) -> Result<Self> {
        opsmith_builder::dialect::lower_to_linalg(&mut module)?;
        state::make_local(&mut module)?;
        vectors::turn_into_tensors(&mut module)?;
        let widths = narrow::widen(&mut module)?;
        Ok(Self { module, widths })
    }
}

/// The values that `op` defines, in its regions too.
fn defined(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    let arguments = op.blocks().flat_map(|block| block.arguments());
    op.results().chain(arguments)
}
