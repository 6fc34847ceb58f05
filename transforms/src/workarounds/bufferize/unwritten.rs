//! Keeps the elements of an output that a generic does not write.

use crate::stock::ops::all_ops;
use crate::stock::structured::Generic;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Result};

/// Bufferization takes an output that the body does not read to be overwritten whole, even if a
/// loop is empty or the map skips elements. A use of the old element keeps its contents.
pub fn keep_unwritten_elements(builder: &Builder) -> Result<()> {
    for generic in all_ops(builder)?.into_iter().filter_map(Generic::read) {
        read_old_elements(builder, &generic)?;
    }
    Ok(())
}

fn read_old_elements<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let Some(terminator) = generic.body.last() else {
        return Ok(());
    };
    let elements = generic.accumulators().into_iter().zip(generic.yields());
    for (output, (old, new)) in elements.enumerate() {
        if old.is_unused() && !generic.covers(output) {
            let builder = builder.at(terminator);
            let always = builder.truth(true)?;
            let chosen = builder.apply(ScalarOp::Select, &[always, new, old])?;
            builder.set_operand(terminator, output, chosen)?;
        }
    }
    Ok(())
}
