//! Fuses elementwise producers into the generics that read them.
//!
//! Maps are composed and nothing is tiled, so subscripts with `/` and `%` stay right.

use super::{fills_by_element, has_all_loops, is_elementwise, on_tensors};
use crate::stock::structured::{
    Access, Generic, innermost_loop, instructions, is_arithmetic, keeps_extents,
};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result};

/// Each fusion copies both bodies, so a limit keeps a long chain from taking quadratic time.
const LONGEST_BODY: usize = 200;

/// A pattern that is computed again by each reader has no division and no function such as `exp`.
const LONGEST_REPEATED_BODY: usize = 11;

/// Each reader does this many instructions again, to save storing a result of this many elements.
const LONGEST_ADJUSTMENT: usize = 3;
const LEAST_ADJUSTED_ELEMENTS: usize = 1 << 16;

/// A subscript that divides a loop twice, as a shuffle does, doubles with each map that it goes through.
const MOST_DIVISIONS: usize = 8;

/// A kernel's tile covers a last loop this short, and computes once what is the same along it.
pub const LONGEST_SHARED_LOOP: usize = 4;

/// Absorbs each producer whose result then need not exist, or costs nothing to repeat.
pub fn absorb_producers<'f>(
    builder: &Builder<'f>,
    mut consumer: Generic<'f>,
) -> Result<Generic<'f>> {
    while let Some((read, producer)) = consumer.inputs.iter().find_map(|read| {
        let producer = producer_for(&consumer, read).or_else(|| gather_for(&consumer, read))?;
        let is_only_reader = read.value.uses().iter().all(|&(user, position)| {
            user == consumer.op
                && match position.checked_sub(consumer.inputs.len()) {
                    None => consumer.inputs[position] == *read,
                    Some(output) => overwrites(&consumer, output),
                }
        });
        let is_once = is_read_once(&consumer, read);
        let is_repeatable = is_elementwise(&producer)
            && (is_cheap_pattern(&producer) || is_once && only_widens(&producer))
            && (is_once || !consumer.reduces.contains(&true));
        // A subscript that divides would be gathered again for each use.
        let moves_evenly = (producer.inputs.iter().flat_map(|input| &input.subscripts))
            .all(|subscript| subscript.divisors().is_empty());
        // Two copies that each repeat elements, as the steps of an upsampling do, are one such copy.
        let stretches = is_only_reader
            && is_free(&consumer)
            && is_elementwise(&consumer)
            && read.subscripts.iter().any(|it| !it.divisors().is_empty());
        (is_free(&producer) && (is_once || moves_evenly || stretches)
            || is_repeatable
            || is_once && only_adjusts(&producer)
            || is_only_reader && (is_once || is_shared_by_tile(&consumer, read)))
        .then(|| (read.clone(), producer))
    }) {
        consumer = absorb(builder, &consumer, &read, &producer, false)?;
    }
    Ok(consumer)
}

/// Lets a reduction also write a result that later ops need, which saves a pass over it.
pub fn share_pass<'f>(builder: &Builder<'f>, consumer: &Generic<'f>) -> Result<()> {
    for read in &consumer.inputs {
        let is_no_earlier = |(user, position): (Op<'f>, usize)| {
            if user == consumer.op {
                consumer.inputs.get(position) == Some(read)
            } else {
                user.ancestors().any(|user| consumer.op.is_before(user))
            }
        };
        if consumer.reduces.contains(&true)
            && is_read_once(consumer, read)
            && !halves_lanes(consumer, read)
            && read.value.uses().into_iter().all(is_no_earlier)
            && let Some(producer) = producer_for(consumer, read)
        {
            absorb(builder, consumer, read, &producer, true)?;
            break;
        }
    }
    Ok(())
}

/// Whether `consumer` sums narrower elements in `f64`, so that a vector would compute fewer of those.
fn halves_lanes(consumer: &Generic, read: &Access) -> bool {
    let is_double = |access: &Access| access.value.element() == Some(Element::F64);
    consumer.outputs.iter().any(is_double) && !is_double(read)
}

/// Whether an output gives only its shape and its memory, as that of `arith` on tensors does.
pub fn overwrites(generic: &Generic, output: usize) -> bool {
    generic.accumulators()[output].is_unused() && generic.covers(output)
}

/// Whether it is a transpose, a broadcast or a fill.
pub fn is_free(generic: &Generic) -> bool {
    generic.scalar_ops().next().is_none()
}

/// Whether it gives each element a wider type. To read the narrow ones again costs less than to keep those.
fn only_widens(generic: &Generic) -> bool {
    use ScalarOp::{ExtF, ExtSI, ExtUI};
    (generic.scalar_ops()).all(|op| matches!(op.scalar(), Some(ExtF | ExtSI | ExtUI)))
}

/// Whether it shifts or scales one large tensor that is stored anyway, as the steps of a normalization do. A reader
/// then loads as much from that tensor as it would from the result.
fn only_adjusts(generic: &Generic) -> bool {
    let large = Vec::from_iter(
        generic
            .inputs
            .iter()
            .filter(|input| is_read_once(generic, input)),
    );
    let ([source], [written]) = (&large[..], &generic.outputs[..]) else {
        return false;
    };
    let elements = written
        .value
        .shape()
        .into_iter()
        .try_fold(1usize, |count, size| count.checked_mul(size?));
    let is_stored = source.value.definition().is_none()
        || source
            .value
            .uses()
            .iter()
            .any(|&(user, _)| user != generic.op);
    is_elementwise(generic)
        && is_stored
        && source.subscripts == written.subscripts
        && source.value.element() == written.value.element()
        && elements.is_none_or(|count| count >= LEAST_ADJUSTED_ELEMENTS)
        && generic.scalar_ops().map(instructions).sum::<usize>() <= LONGEST_ADJUSTMENT
}

/// Whether it makes many elements of a few with a little arithmetic, as a causal mask does. To compute
/// those again costs less than to keep them.
fn is_cheap_pattern(generic: &Generic) -> bool {
    let repeats = |input: &Access| {
        let used = Vec::from_iter(input.subscripts.iter().flat_map(Quantity::indices));
        let mut loops = 0..generic.reduces.len();
        loops.any(|index| generic.static_extent(index) != Some(1) && !used.contains(&index))
    };
    let is_counter = |op: Op| op.loop_index().is_some() || op.scalar() == Some(ScalarOp::IndexCast);
    generic.inputs.iter().all(repeats)
        && (generic
            .scalar_ops()
            .filter(|&op| !is_counter(op))
            .map(instructions))
        .sum::<usize>()
            <= LONGEST_REPEATED_BODY
}

fn is_read_once(consumer: &Generic, read: &Access) -> bool {
    read.is_projection()
        && (0..consumer.reduces.len())
            .all(|index| read.has_loop(index) || consumer.static_extent(index) == Some(1))
}

/// Whether `read` lacks only the last loop of an elementwise op, and that is short.
fn is_shared_by_tile(consumer: &Generic, read: &Access) -> bool {
    let Some(last) = consumer.outputs.first().and_then(innermost_loop) else {
        return false;
    };
    let has_loop =
        |index| index == last || read.has_loop(index) || consumer.static_extent(index) == Some(1);
    is_elementwise(consumer)
        && read.is_projection()
        && (0..consumer.reduces.len()).all(has_loop)
        && consumer
            .static_extent(last)
            .is_some_and(|extent| extent <= LONGEST_SHARED_LOOP)
}

/// The producer of an input, if it looks elements up, and can do that with all its checks in `consumer`.
fn gather_for<'f>(consumer: &Generic<'f>, read: &Access<'f>) -> Option<Generic<'f>> {
    let producer = on_tensors(read.value.definition()?)?;
    let is_plain =
        |op: Op| is_arithmetic(op) || matches!(op.name(), "tensor.extract" | "cf.assert");
    let is_fit = fills_by_element(&producer)
        && fills_by_element(consumer)
        && producer.scalar_ops().all(is_plain)
        && is_read_once(consumer, read)
        && can_absorb(consumer, read, &producer);
    is_fit.then_some(producer)
}

/// The producer of an input, if it can be fused.
fn producer_for<'f>(consumer: &Generic<'f>, read: &Access<'f>) -> Option<Generic<'f>> {
    Generic::read(read.value.definition()?)
        .filter(|producer| is_elementwise(producer) && can_absorb(consumer, read, producer))
}

/// Whether the loops of `consumer` can compute, in place of `read`, what `producer` does.
pub fn can_absorb<'f>(consumer: &Generic<'f>, read: &Access<'f>, producer: &Generic<'f>) -> bool {
    let is_empty = |access: &Access| access.value.type_ref().shape().contains(&Some(0));
    if producer.op.block() != consumer.op.block()
        || producer.accesses().chain(consumer.accesses()).any(is_empty)
    {
        return false;
    }
    let is_short = is_free(producer)
        || producer.scalar_ops().count() + consumer.scalar_ops().count() <= LONGEST_BODY;
    let (_, moved) = moved_inputs(producer, read);
    let others = consumer
        .accesses()
        .filter(|access| *access != read || consumer.outputs.contains(access));
    let is_simple = |subscript: &Quantity| subscript.divisors().len() <= MOST_DIVISIONS;
    let can_move = moved.iter().zip(&producer.inputs).all(|(moved, original)| {
        keeps_extents(moved, original) && moved.subscripts.iter().all(is_simple)
    });
    is_short && can_move && has_all_loops(consumer.reduces.len(), others.chain(&moved))
}

/// The loops and inputs of `producer` in terms of the loops of the op that does `read`.
fn moved_inputs<'f>(producer: &Generic<'f>, read: &Access<'f>) -> (Vec<Quantity>, Vec<Access<'f>>) {
    let indices = producer.loops_at(0, &read.subscripts);
    let inputs = Vec::from_iter(producer.inputs.iter().map(|input| input.at(&indices)));
    (indices, inputs)
}

/// With `keeps`, the fused op also gives the producer's result.
pub fn absorb<'f>(
    builder: &Builder<'f>,
    consumer: &Generic<'f>,
    read: &Access<'f>,
    producer: &Generic<'f>,
    keeps: bool,
) -> Result<Generic<'f>> {
    let (indices, moved) = moved_inputs(producer, read);
    let mut inputs: Vec<Access> = Vec::new();
    let others = consumer.inputs.iter().filter(|access| *access != read);
    for access in others.chain(&moved) {
        if !inputs.contains(access) {
            inputs.push(access.clone());
        }
    }
    let mut outputs = consumer.outputs.clone();
    for (position, output) in outputs.iter_mut().enumerate() {
        if output.value == read.value && overwrites(consumer, position) {
            output.value = producer.outputs[0].value;
        }
    }
    if keeps {
        outputs.push(producer.outputs[0].at(&indices));
    }
    let (before, reduces) = (&builder.at(consumer.op), &consumer.reduces);
    let fused = Generic::build(before, reduces, &inputs, &outputs, |inside, arguments| {
        let argument = |access: &Access<'f>| {
            let position = inputs.iter().position(|input| input == access)?;
            Some(arguments[position])
        };
        let produced =
            producer.inline_body(inside, &indices, moved.iter().filter_map(argument))?[0];
        let element = |access| match argument(access) {
            Some(element) if access != read => element,
            _ => produced,
        };
        let accumulators = arguments[inputs.len()..].iter().copied();
        let elements = consumer.inputs.iter().map(element).chain(accumulators);
        let mut yields = consumer.inline_body(inside, &[], elements)?;
        if keeps {
            yields.push(produced);
        }
        Ok(yields)
    })?;
    let results: Vec<_> = fused.op.results().collect();
    let (own, kept) = results.split_at(consumer.op.results().len());
    builder.replace(consumer.op, own)?;
    if keeps {
        builder.replace(producer.op, kept)?;
    } else if read.value.is_unused() {
        builder.erase(producer.op)?;
    }
    Ok(fused)
}
