//! The points of a generic, one at a time: its reads, a copy of its body, and loops over them all.

use super::values::{contents, look_up, recompute};
use crate::stock::structured::{Access, Generic, position};
use opsmith_builder::ir::Mapping;
use opsmith_builder::loops::nest;
use opsmith_builder::{Builder, Op, Result, Size, Value};

pub fn load<'f>(
    builder: &Builder<'f>,
    access: &Access<'f>,
    indices: &[Value<'f>],
) -> Result<Value<'f>> {
    match access.value.type_ref().is_tensor() {
        true => builder.load(access.value, &position(builder, access, indices)?),
        false => Ok(access.value),
    }
}

/// Copies the body of `generic`. Outside a generic, `indices` stand for its loops.
pub fn instantiate<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    arguments: &[Value<'f>],
    indices: Option<&[Value<'f>]>,
) -> Result<(Vec<Op<'f>>, Mapping<'f>)> {
    let (mut ops, mut mapping) = recompute(builder, generic.body, arguments)?;
    let Some(indices) = indices else {
        return Ok((ops, mapping));
    };
    let mut replaced = Mapping::default();
    for op in ops.iter().flat_map(|op| op.walk()) {
        if let Some(index) = op.loop_index() {
            replaced.insert(op.result()?, indices[index]);
            builder.replace(op, &[indices[index]])?;
        }
    }
    for value in mapping.values_mut() {
        *value = look_up(&replaced, *value);
    }
    ops.retain(|&op| !builder.is_erased(op));
    Ok((ops, mapping))
}

/// The results of `generic`, from loops that take its points in order.
pub fn as_loops<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    extents: &[Size<'f>],
) -> Result<Vec<Value<'f>>> {
    let ranges = Vec::from_iter(extents.iter().map(|&extent| (0, extent)));
    let mut results = Vec::from_iter(generic.outputs.iter().map(|output| output.value));
    nest(
        builder,
        &ranges,
        &mut results,
        &mut |inside, indices, results| {
            let outputs = Vec::from_iter(generic.outputs.iter().zip(&*results).map(
                |(output, &value)| Access {
                    value,
                    ..output.clone()
                },
            ));
            let elements = generic
                .inputs
                .iter()
                .chain(&outputs)
                .map(|access| load(inside, access, indices));
            let mapping = instantiate(
                inside,
                generic,
                &elements.collect::<Result<Vec<_>>>()?,
                Some(indices),
            )?
            .1;
            for ((result, output), next) in results
                .iter_mut()
                .zip(&outputs)
                .zip(contents(generic.body).1)
            {
                *result = inside.store(
                    look_up(&mapping, next),
                    *result,
                    &position(inside, output, indices)?,
                )?;
            }
            Ok(())
        },
    )?;
    Ok(results)
}
