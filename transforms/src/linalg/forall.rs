//! Rewrites `scf.forall` as ordinary loops, which the safe entry can check and which cannot race.
//!
//! MLIR's `scf-forall-to-for` does not take one that yields tensors.

use crate::stock::ops::ops_named;
use crate::stock::slices::amounts;
use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};
use std::iter::zip;

/// Runs the threads of each `scf.forall` one after another.
pub fn run_in_sequence(module: &Builder) -> Result<()> {
    for forall in ops_named(module, "scf.forall")?.into_iter().rev() {
        let (builder, operands) = (module.at(forall), forall.operands());
        let mut bounds = Vec::new();
        for list in amounts(
            forall,
            0,
            ["staticLowerBound", "staticUpperBound", "staticStep"],
        ) {
            let values = list.into_iter().map(|bound| bound.value(&builder));
            bounds.push(values.collect::<Result<Vec<_>>>()?);
        }
        let range = |index: usize| [0, 1, 2].map(|part: usize| bounds[part][index]);
        let ranges: Vec<_> = (0..bounds[0].len()).map(range).collect();
        let outputs = &operands[operands.len() - forall.results().len()..];
        let results = nest(&builder, forall, &ranges, &[], outputs)?;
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
            let indices = [indices, &[index]].concat();
            nest(builder, forall, inner, &indices, outputs)
        });
    }
    let arguments: Vec<_> = forall.blocks().flat_map(|body| body.arguments()).collect();
    let mut mapping: Mapping = zip(arguments.clone(), [indices, outputs].concat()).collect();
    for op in forall.blocks().flat_map(|body| body.ops()) {
        if !op.is_terminator() {
            builder.copy(op, &mut mapping)?;
            continue;
        }
        for insertion in op.blocks().flat_map(|body| body.ops()) {
            if insertion.name() != "tensor.parallel_insert_slice" {
                let problem = "cannot be lowered to machine code";
                return Err(insertion.error(ErrorKind::Compilation, problem));
            }
            let old = insertion.operands();
            let operands = Vec::from_iter(old.iter().map(|old| *mapping.get(old).unwrap_or(old)));
            let mut new = builder.op("tensor.insert_slice").operands(&operands);
            for (name, value) in insertion.attributes() {
                new = new.attribute(name, value);
            }
            mapping.insert(old[1], new.value(old[1].type_ref())?);
        }
    }
    let outputs = &arguments[indices.len()..];
    Ok(outputs.iter().map(|output| mapping[output]).collect())
}
