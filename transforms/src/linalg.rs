//! The first stage of every pipeline: whatever computes on whole tensors becomes linalg.

mod decompose;
mod forall;

use crate::stock::ops::run_if_needed;
use crate::{numerics, workarounds};
use opsmith_builder::{Module, Result};

/// Lowers whatever computes on whole tensors to linalg ops that have loops.
pub fn to_linalg(module: &mut Module) -> Result<()> {
    module.edit(numerics::sums::widen_scans)?;
    opsmith_builder::dialect::lower_to_linalg(module)?;
    module.edit(workarounds::lower_globals)?;
    lower_other_dialects(module)?;
    module.edit(opsmith_builder::dialect::erase_signs)?;
    workarounds::convert_elementwise(module)?;
    numerics::make_accurate(module)?;
    spell_out(module)
}

/// [`to_linalg`] for stock ops only. It keeps all types and symbols, and does nothing for accuracy.
pub fn stock_to_linalg(module: &mut Module) -> Result<()> {
    lower_other_dialects(module)?;
    workarounds::convert_elementwise(module)?;
    spell_out(module)
}

fn lower_other_dialects(module: &mut Module) -> Result<()> {
    module.edit(workarounds::crop_all)?;
    workarounds::lower_tosa(module)?;
    run_if_needed(module, "convert-shape-to-std", &["shape."])
}

fn spell_out(module: &mut Module) -> Result<()> {
    module.edit(forall::run_in_sequence)?;
    module.edit(decompose::decompose)?;
    module.edit(workarounds::restate_all)
}
