//! Writes out each structured op on memrefs as plain loops, in the order of its iterators.
//!
//! MLIR's pass also folds the whole module, and crashes on the sizes of some views.

use crate::stock::control::move_body;
use crate::stock::ops::all_ops;
use crate::stock::shapes::stated_size;
use crate::stock::structured::{Access, Generic};
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::{Builder, ErrorKind, Result, Value};

pub fn lower_to_loops(module: &Builder) -> Result<()> {
    let on_memrefs = all_ops(module)?
        .into_iter()
        .rev()
        .filter(|op| op.results().len() == 0);
    for generic in on_memrefs.filter_map(Generic::read) {
        let builder = module.at(generic.op);
        let extents = (0..generic.reduces.len()).map(|index| extent(&builder, &generic, index));
        nest(
            &builder,
            &generic,
            &extents.collect::<Result<Vec<_>>>()?,
            &[],
        )?;
        builder.erase(generic.op)?;
    }
    Ok(())
}

fn extent<'f>(builder: &Builder<'f>, generic: &Generic<'f>, index: usize) -> Result<Value<'f>> {
    let stated = generic
        .extent_sources(index)
        .filter_map(|(memref, axis)| stated_size(memref, axis));
    let size = match (
        stated.min_by_key(|size| size.known().is_none()),
        generic.extent_sources(index).next(),
    ) {
        (Some(size), _) => size,
        (None, Some((memref, axis))) => builder.dimension(memref, axis)?,
        (None, None) => {
            return Err(generic
                .op
                .error(ErrorKind::Compilation, "has a loop with no extent"));
        }
    };
    builder.size(size)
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
    let body = |inside: &Builder<'f>, index, _: &[Value<'f>]| {
        nest(inside, generic, extents, &[indices, &[index]].concat()).map(|()| Vec::new())
    };
    builder.for_loop(bounds, &[], body).map(drop)
}

fn point<'f>(builder: &Builder<'f>, generic: &Generic<'f>, indices: &[Value<'f>]) -> Result<()> {
    let index = |variable| match variable {
        Variable::Index(index) => Ok(indices[index]),
        _ => Err(generic
            .op
            .error(ErrorKind::Compilation, "has a map with a symbol")),
    };
    let position = |access: &Access<'f>| -> Result<Vec<_>> {
        access
            .subscripts
            .iter()
            .map(|subscript| builder.quantity(subscript, index))
            .collect()
    };
    let mut elements = Vec::new();
    for (access, argument) in generic.accesses().zip(generic.body.arguments()) {
        elements.push(match access.value.type_ref().is_memref() {
            _ if argument.is_unused() => argument,
            true => builder.load(access.value, &position(access)?)?,
            false => access.value,
        });
    }
    for op in generic.op.walk() {
        if let Some(index) = op.loop_index() {
            builder.replace(op, &[indices[index]])?;
        }
    }
    move_body(builder, generic.body, &elements)?;
    for (output, element) in generic.outputs.iter().zip(generic.yields()) {
        let store = builder
            .op("memref.store")
            .operands(&[element, output.value]);
        store.operands(&position(output)?).build()?;
    }
    Ok(())
}
