//! Rewrites `scf.forall` as ordinary loops, which the safe entry can check and which cannot race.
//!
//! MLIR's `scf-forall-to-for` does not take one that yields tensors.

use crate::stock::ops::all_ops;
use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};

/// Runs the threads of each `scf.forall` one after another.
pub fn run_in_sequence(module: &Builder) -> Result<()> {
    let ops = all_ops(module)?.into_iter().rev();
    for forall in ops.filter(|op| op.name() == "scf.forall") {
        let (builder, mut operands) = (module.at(forall), forall.operands().into_iter());
        let mut bounds = |name| -> Result<Vec<_>> {
            let items = forall.attribute(name).and_then(|items| items.as_integers());
            let bound = |item: i64| match (item == i64::MIN).then(|| operands.next()).flatten() {
                Some(dynamic) => Ok(dynamic),
                None => builder.index(item.into()),
            };
            items.into_iter().flatten().map(bound).collect()
        };
        let (starts, ends, steps) = (
            bounds("staticLowerBound")?,
            bounds("staticUpperBound")?,
            bounds("staticStep")?,
        );
        let ranges: Vec<_> = (0..ends.len())
            .map(|index| [starts[index], ends[index], steps[index]])
            .collect();
        let results = nest(&builder, forall, &ranges, &[], &Vec::from_iter(operands))?;
        builder.replace(forall, &results)?;
    }
    Ok(())
}

fn nest<'f>(
    builder: &Builder<'f>,
    forall: Op<'f>,
    ranges: &[[Value<'f>; 3]],
    indices: &[Value<'f>],
    outputs: &[Value<'f>],
) -> Result<Vec<Value<'f>>> {
    if let Some((&range, inner)) = ranges.split_first() {
        return builder.for_loop(range, outputs, |builder, index, outputs| {
            nest(
                builder,
                forall,
                inner,
                &[indices, &[index]].concat(),
                outputs,
            )
        });
    }
    let arguments: Vec<_> = forall.blocks().flat_map(|body| body.arguments()).collect();
    let mut mapping: Mapping = arguments
        .iter()
        .copied()
        .zip([indices, outputs].concat())
        .collect();
    for op in forall.blocks().flat_map(|body| body.ops()) {
        if !op.is_terminator() {
            builder.copy(op, &mut mapping)?;
            continue;
        }
        for insertion in op.blocks().flat_map(|body| body.ops()) {
            if insertion.name() != "tensor.parallel_insert_slice" {
                return Err(
                    insertion.error(ErrorKind::Compilation, "cannot be lowered to machine code")
                );
            }
            let old = insertion.operands();
            let operands: Vec<_> = old
                .iter()
                .map(|value| *mapping.get(value).unwrap_or(value))
                .collect();
            let new = builder.op("tensor.insert_slice").operands(&operands);
            let new = insertion
                .attributes()
                .into_iter()
                .fold(new, |new, (name, value)| new.attribute(name, value));
            mapping.insert(old[1], new.value(old[1].type_ref())?);
        }
    }
    Ok(arguments[indices.len()..]
        .iter()
        .map(|output| mapping[output])
        .collect())
}
