//! Restates a module in what `Program::compile` takes.
//!
//! A pass under check may be wrong, so its vector ops cannot be trusted to stay in range. As plain
//! loops, each of their accesses is checked.

mod lanes;
mod narrow;
mod reductions;
mod state;
mod transfers;
mod vectors;

use crate::{Module, Op, Result};
pub use narrow::Widths;

pub struct Plain<'c> {
    pub module: Module<'c>,
    pub widths: Widths,
}

impl<'c> Plain<'c> {
    pub fn new(mut module: Module<'c>) -> Result<Self> {
        crate::dialect::lower_to_linalg(&mut module)?;
        state::make_local(&mut module)?;
        vectors::turn_into_tensors(&mut module)?;
        let widths = narrow::widen(&mut module)?;
        Ok(Self { module, widths })
    }
}

/// The values that `op` defines, in its regions too.
fn defined(op: Op<'_>) -> impl Iterator<Item = crate::Value<'_>> {
    let arguments = op.blocks().flat_map(|block| block.arguments());
    op.results().chain(arguments)
}
