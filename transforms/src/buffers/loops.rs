//! Writes out each structured op on memrefs as plain loops, in the order of its iterators.
//!
//! MLIR's pass also folds the whole module, and crashes on the sizes of some views.

use crate::stock::control::move_body;
use crate::stock::ops::all_ops;
use crate::stock::structured::{Generic, extent, position};
use opsmith_builder::{Builder, Result, Value};

/// Replaces each structured op on memrefs with a nest of `scf.for`.
pub fn lower_to_loops(module: &Builder) -> Result<()> {
    let innermost_first = all_ops(module)?.into_iter().rev();
    let on_memrefs = innermost_first.filter(|op| op.results().len() == 0);
    for generic in on_memrefs.filter_map(Generic::read) {
        let builder = module.at(generic.op);
        let extents = (0..generic.reduces.len())
            .map(|index| builder.size(extent(&builder, &generic, index)?));
        let extents: Vec<_> = extents.collect::<Result<_>>()?;
        nest(&builder, &generic, &extents, &[])?;
        builder.erase(generic.op)?;
    }
    Ok(())
}

fn nest<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    extents: &[Value<'f>],
    indices: &[Value<'f>],
) -> Result<()> {
    let Some(&extent) = extents.get(indices.len()) else {
        return point(builder, generic, indices);
    };
    let bounds = [builder.index(0)?, extent, builder.index(1)?];
    builder.for_loop(bounds, &[], |inside, index, _| {
        nest(inside, generic, extents, &[indices, &[index]].concat())?;
        Ok(Vec::new())
    })?;
    Ok(())
}

fn point<'f>(builder: &Builder<'f>, generic: &Generic<'f>, indices: &[Value<'f>]) -> Result<()> {
    let position = |access| position(builder, access, indices);
    let mut elements = Vec::new();
    for (access, argument) in generic.accesses().zip(generic.body.arguments()) {
        elements.push(if argument.is_unused() {
            argument
        } else if access.value.type_ref().is_memref() {
            builder.load(access.value, &position(access)?)?
        } else {
            access.value
        });
    }
    for op in generic.op.walk() {
        if let Some(index) = op.loop_index() {
            builder.replace(op, &[indices[index]])?;
        }
    }
    move_body(builder, generic.body, &elements)?;
    for (output, element) in generic.outputs.iter().zip(generic.yields()) {
        builder.store(element, output.value, &position(output)?)?;
    }
    Ok(())
}
