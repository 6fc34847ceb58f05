//! Drops the outputs that nothing needs, such as the positions that PyTorch computes with a maximum.

use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::fusion::has_all_loops;
use opsmith_transforms::stock::structured::{Generic, is_arithmetic};
use rustc_hash::FxHashSet;

pub fn drop_unused_outputs<'f>(builder: &Builder<'f>, generic: Generic<'f>) -> Result<Generic<'f>> {
    let (results, yields, accumulators): (Vec<_>, _, _) = (
        generic.op.results().collect(),
        generic.yields(),
        generic.accumulators(),
    );
    let mut pending: Vec<Value> = results
        .iter()
        .zip(&accumulators)
        .filter(|(result, _)| !result.is_unused())
        .map(|(_, kept)| *kept)
        .collect();
    if pending.is_empty()
        || pending.len() == results.len()
        || !generic.scalar_ops().all(is_arithmetic)
    {
        return Ok(generic);
    }
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if needed.insert(value) {
            pending.extend(
                accumulators
                    .iter()
                    .position(|&accumulator| accumulator == value)
                    .map(|output| yields[output]),
            );
            pending.extend(
                value
                    .definition()
                    .filter(|op| op.block() == Some(generic.body))
                    .into_iter()
                    .flat_map(Op::operands),
            );
        }
    }
    let kept: Vec<_> = (0..results.len())
        .filter(|&output| needed.contains(&accumulators[output]))
        .collect();
    let outputs: Vec<_> = kept
        .iter()
        .map(|&output| generic.outputs[output].clone())
        .collect();
    if kept.len() == results.len()
        || !has_all_loops(generic.reduces.len(), generic.inputs.iter().chain(&outputs))
    {
        return Ok(generic);
    }
    let slim = Generic::build(
        &builder.at(generic.op),
        &generic.reduces,
        &generic.inputs,
        &outputs,
        |inside, arguments| {
            let old = generic
                .body
                .arguments()
                .take(generic.inputs.len())
                .chain(kept.iter().map(|&output| accumulators[output]));
            let mut mapping: Mapping = old.zip(arguments.iter().copied()).collect();
            for op in generic
                .scalar_ops()
                .filter(|op| op.results().any(|result| needed.contains(&result)))
            {
                inside.copy(op, &mut mapping)?;
            }
            Ok(kept
                .iter()
                .map(|&output| *mapping.get(&yields[output]).unwrap_or(&yields[output]))
                .collect())
        },
    )?;
    kept.iter()
        .zip(slim.op.results())
        .try_for_each(|(&output, new)| builder.replace_uses(results[output], new))?;
    builder.erase(generic.op)?;
    Ok(slim)
}
