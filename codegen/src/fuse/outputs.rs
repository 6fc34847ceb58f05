//! Some outputs are never used, such as the positions that PyTorch computes with a maximum. This drops them.

use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::fusion::has_all_loops;
use opsmith_transforms::stock::structured::{Generic, is_arithmetic};
use rustc_hash::FxHashSet;

pub fn drop_unused_outputs<'f>(builder: &Builder<'f>, generic: Generic<'f>) -> Result<Generic<'f>> {
    let results = Vec::from_iter(generic.op.results());
    let (yields, accumulators) = (generic.yields(), generic.accumulators());
    let is_used = |&output: &usize| !results[output].is_unused();
    let used = Vec::from_iter((0..results.len()).filter(is_used));
    if used.is_empty() || used.len() == results.len() || !generic.scalar_ops().all(is_arithmetic) {
        return Ok(generic);
    }
    let needed = needed_for(&generic, &used);
    let is_needed = |&output: &usize| needed.contains(&accumulators[output]);
    let kept = Vec::from_iter((0..results.len()).filter(is_needed));
    let outputs = Vec::from_iter(kept.iter().map(|&output| generic.outputs[output].clone()));
    let (reduces, inputs) = (&generic.reduces, &generic.inputs);
    if kept.len() == results.len() || !has_all_loops(reduces.len(), inputs.iter().chain(&outputs)) {
        return Ok(generic);
    }
    let body = |inside: &Builder<'f>, arguments: &[Value<'f>]| {
        let elements = generic.body.arguments().take(inputs.len());
        let old = elements.chain(kept.iter().map(|&output| accumulators[output]));
        let mut mapping: Mapping = old.zip(arguments.iter().copied()).collect();
        for op in generic.scalar_ops() {
            if op.results().any(|result| needed.contains(&result)) {
                inside.copy(op, &mut mapping)?;
            }
        }
        let copy = |&output: &usize| *mapping.get(&yields[output]).unwrap_or(&yields[output]);
        Ok(kept.iter().map(copy).collect())
    };
    let slim = Generic::build(&builder.at(generic.op), reduces, inputs, &outputs, body)?;
    for (&output, new) in kept.iter().zip(slim.op.results()) {
        builder.replace_uses(results[output], new)?;
    }
    builder.erase(generic.op)?;
    Ok(slim)
}

/// The values that go into `outputs`, in any round of the loops.
fn needed_for<'f>(generic: &Generic<'f>, outputs: &[usize]) -> FxHashSet<Value<'f>> {
    let (yields, accumulators) = (generic.yields(), generic.accumulators());
    let mut pending = Vec::from_iter(outputs.iter().map(|&output| accumulators[output]));
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if !needed.insert(value) {
            continue;
        }
        if let Some(output) = accumulators.iter().position(|&each| each == value) {
            pending.push(yields[output]);
        }
        if let Some(op) = value.definition()
            && op.block() == Some(generic.body)
        {
            pending.extend(op.operands());
        }
    }
    needed
}
