//! Fuses elementwise producers into the generics that read them, so that their results never exist.
//!
//! Maps are composed and nothing is tiled, so subscripts with `/` and `%` stay right.

use crate::structured::{Access, Generic, all_ops, is_arithmetic};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashSet;

/// Each fusion copies both bodies, so a limit keeps a long chain from taking quadratic time.
const LONGEST_BODY: usize = 200;

pub fn fuse(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        let generic = Generic::read(op)
            .filter(|generic| generic.op.results().len() > 0 && !builder.is_erased(op));
        let Some(mut consumer) = generic else {
            continue;
        };
        consumer = drop_unused_outputs(builder, consumer)?;
        while let Some((input, producer)) = (0..consumer.inputs.len())
            .find_map(|input| Some((input, producer_for(&consumer, input)?)))
        {
            consumer = absorb(builder, &consumer, input, &producer)?;
            if producer.op.result()?.is_unused() {
                builder.erase(producer.op)?;
            }
        }
    }
    Ok(())
}

fn has_all_loops<'a, 'f: 'a>(
    loops: usize,
    accesses: impl Iterator<Item = &'a Access<'f>> + Clone,
) -> bool {
    (0..loops).all(|index| accesses.clone().any(|access| access.has_loop(index)))
}

/// The producer of an input, if fusing it is both right and worthwhile.
fn producer_for<'f>(consumer: &Generic<'f>, input: usize) -> Option<Generic<'f>> {
    let read = &consumer.inputs[input];
    let producer = Generic::read(read.value.definition()?)?;
    let [written] = &producer.outputs[..] else {
        return None;
    };
    let is_elementwise = written.is_projection()
        && has_all_loops(producer.reduces.len(), [written].into_iter())
        && producer.accumulators()[0].is_unused()
        && producer.scalar_ops().all(is_arithmetic)
        && producer.op.block() == consumer.op.block()
        && producer
            .accesses()
            .chain(consumer.accesses())
            .all(|access| !access.value.type_ref().shape().contains(&Some(0)));
    if !is_elementwise {
        return None;
    }
    // A transpose, broadcast or fill costs nothing to repeat. Anything else must run only once.
    let is_free = producer.scalar_ops().next().is_none();
    let is_read_once = read.is_projection()
        && (0..consumer.reduces.len())
            .all(|index| read.has_loop(index) || consumer.static_extent(index) == Some(1))
        && read.value.uses().iter().all(|&(user, position)| {
            user == consumer.op && consumer.inputs.get(position) == Some(read)
        });
    let is_short = producer.scalar_ops().count() + consumer.scalar_ops().count() <= LONGEST_BODY;

    let (_, moved) = moved_inputs(&producer, read);
    let others = consumer
        .accesses()
        .filter(|access| *access != read || consumer.outputs.contains(access));
    // linalg takes a loop's extent from any dimension that it indexes alone.
    let keeps_extents = moved.iter().zip(&producer.inputs).all(|(moved, original)| {
        moved
            .subscripts
            .iter()
            .zip(&original.subscripts)
            .all(|(moved, original)| moved.as_index().is_none() || original.as_index().is_some())
    });
    ((is_free || is_read_once && is_short)
        && keeps_extents
        && has_all_loops(consumer.reduces.len(), others.chain(&moved)))
    .then_some(producer)
}

/// The loops and inputs of `producer` in terms of the loops of the op that does `read`.
fn moved_inputs<'f>(producer: &Generic<'f>, read: &Access<'f>) -> (Vec<Quantity>, Vec<Access<'f>>) {
    let indices = producer.loops_at(0, &read.subscripts);
    let inputs = producer
        .inputs
        .iter()
        .map(|input| input.at(&indices))
        .collect();
    (indices, inputs)
}

fn absorb<'f>(
    builder: &Builder<'f>,
    consumer: &Generic<'f>,
    input: usize,
    producer: &Generic<'f>,
) -> Result<Generic<'f>> {
    let read = &consumer.inputs[input];
    let (indices, moved) = moved_inputs(producer, read);
    let mut inputs: Vec<Access> = Vec::new();
    for access in consumer
        .inputs
        .iter()
        .filter(|access| *access != read)
        .chain(&moved)
    {
        inputs.extend((!inputs.contains(access)).then(|| access.clone()));
    }
    let fused = Generic::build(
        &builder.at(consumer.op),
        &consumer.reduces,
        &inputs,
        &consumer.outputs,
        |inside, arguments| {
            let argument = |access: &Access<'f>| {
                inputs
                    .iter()
                    .position(|input| input == access)
                    .map(|position| arguments[position])
            };
            let produced =
                producer.inline_body(inside, &indices, moved.iter().filter_map(argument))?[0];
            let values = consumer.inputs.iter().map(|access| {
                argument(access)
                    .filter(|_| access != read)
                    .unwrap_or(produced)
            });
            consumer.inline_body(
                inside,
                &[],
                values.chain(arguments[inputs.len()..].iter().copied()),
            )
        },
    )?;
    builder.replace(consumer.op, &fused.op.results().collect::<Vec<_>>())?;
    Ok(fused)
}

/// Drops the results that nothing needs, such as the positions that PyTorch computes with a maximum.
fn drop_unused_outputs<'f>(builder: &Builder<'f>, generic: Generic<'f>) -> Result<Generic<'f>> {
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
