//! The first stage of every pipeline: whatever computes on whole tensors becomes linalg.

mod state;

use crate::shared::ops::run_if_needed;
use crate::workarounds::{decompose, screens, tosa};
use crate::{numerics, tiling};
use opsmith_builder::{Module, Result};

/// Lowers whatever computes on whole tensors to linalg ops that have loops.
pub fn to_linalg(module: &mut Module) -> Result<()> {
    module.edit(numerics::sums::widen_scans)?;
    opsmith_builder::dialect::lower_to_linalg(module)?;
    module.edit(|builder| {
        decompose::crop_all(builder).and_then(|()| state::lower_globals(builder))
    })?;
    tosa::lower_tosa(module)?;
    run_if_needed(module, "convert-shape-to-std", &["shape."])?;
    module.edit(opsmith_builder::dialect::erase_signs)?;
    screens::convert_elementwise(module)?;
    numerics::make_accurate(module)?;
    module.edit(tiling::run_in_sequence)?;
    module.edit(decompose::decompose)
}
