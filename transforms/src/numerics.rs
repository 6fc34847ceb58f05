//! Narrow floats, directed rounding and integers of odd widths have no machine instruction that is exact
//! enough. This spells them out in plain `arith` and `math`.
//!
//! It runs before any pass that folds, so constants get the values that arguments do.

mod odd_integers;
mod rounding;
mod small_floats;
pub mod sums;

use crate::stock::ops::all_ops;
use crate::stock::structured::generalize_named_ops;
use crate::workarounds::{complex, inline, vectors};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Module, Result};

pub use small_floats::pass_small_floats_as_f32;

/// For every pipeline. It changes no signature, and the output is stock IR that any tool can lower.
pub fn make_accurate(module: &mut Module) -> Result<()> {
    if module.has_any(sums::hides_narrow_step) {
        inline(module)?;
    }
    module.edit(|builder| {
        sums::widen_all(builder)?;
        // The verifier of a named op knows its body, which may change below.
        generalize_named_ops(builder)?;
        for op in all_ops(builder)? {
            complex::expand(&builder.at(op), op)?;
        }
        Ok(())
    })
}

/// For machine code, which has neither rounding modes nor floats of under 16 bits.
pub fn make_native(module: &mut Module) -> Result<()> {
    small_floats::store_as_bytes(module)?;
    module.edit(|builder| {
        for op in all_ops(builder)? {
            vectors::mend(&builder.at(op), op)?;
        }
        for op in all_ops(builder)? {
            match op.scalar() {
                Some(ScalarOp::TruncF | ScalarOp::Fma) => rounding::expand(&builder.at(op), op)?,
                _ => odd_integers::widen(&builder.at(op), op)?,
            }
        }
        Ok(())
    })
}
