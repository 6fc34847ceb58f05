//! The layout of a result between two ops is free. An op writes it in the order that suits that op, and
//! leaves the transposition to its readers, which do it for nothing.

use super::weights::Weights;
use super::with_accesses;
use crate::kernel::Registers;
use crate::target::Target;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::fusion::producers::{absorb_producers, is_free};
use opsmith_transforms::fusion::{is_elementwise, on_tensors};
use opsmith_transforms::stock::ops::{is_outside, is_plain};
use opsmith_transforms::stock::slices::{build_pad, padding};
use opsmith_transforms::stock::structured::{Access, Generic, combiner, innermost_loop};
use std::collections::VecDeque;

/// How many ops a result is followed through, on all paths together.
const MOST_STEPS: usize = 32;

pub fn postpone_transpose<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    target: &Target,
) -> Result<()> {
    let [written] = &generic.outputs[..] else {
        return Ok(());
    };
    let is_read = |&(user, position): &(_, usize)| {
        is_constant_pad(user) || on_tensors(user).is_some_and(|user| position < user.inputs.len())
    };
    let result = generic.op.result()?;
    let order = if is_elementwise(generic) {
        order_of_inputs(generic)
    } else {
        order_of_lanes(generic, target)
    };
    let is_free_to_choose = is_plain(result) && result.uses().iter().all(is_read);
    let Some(order) = order.filter(|_| is_free_to_choose) else {
        return Ok(());
    };
    let builder = builder.at(generic.op);
    let axis_of = |index| {
        written
            .subscripts
            .iter()
            .position(|it| it.as_index() == Some(index))
    };
    // Dimensions that no loop walks go first.
    let fixed =
        (0..written.subscripts.len()).filter(|&axis| written.subscripts[axis].as_index().is_none());
    let axes = Vec::from_iter(fixed.chain(order.into_iter().filter_map(axis_of)));
    let mut straight = Access {
        value: empty_in_order(&builder, written.value, &axes)?,
        subscripts: axes
            .iter()
            .map(|&axis| written.subscripts[axis].clone())
            .collect(),
    };
    straight.value = if is_elementwise(generic) {
        with_accesses(&builder, generic, &generic.inputs, &[straight.clone()])?[0]
    } else {
        let start = transposed(&builder, written.value, &axes)?;
        straight.value = absorb_producers(&builder, start)?.op.result()?;
        reduce_in_memory_order(&builder, generic, &straight)?
    };
    restore(&builder, result, straight.value, &axes)?;
    builder.erase(generic.op)
}

/// The order of the loops in the inputs of an elementwise op, if none of them lies as its output does.
fn order_of_inputs(generic: &Generic) -> Option<Vec<usize>> {
    let loops = || 0..generic.reduces.len();
    let mut whole_inputs = generic.inputs.iter().filter(|input| {
        input.is_projection()
            && loops().all(|index| input.has_loop(index) || generic.static_extent(index) == Some(1))
    });
    let (model, written) = (whole_inputs.clone().next()?, &generic.outputs[0]);
    if is_free(generic)
        || whole_inputs.any(|input| innermost_loop(input) == innermost_loop(written))
    {
        return None;
    }
    // Unit loops that the model lacks go first.
    let lacking = loops().filter(|&index| !model.has_loop(index));
    Some(
        lacking
            .chain(model.subscripts.iter().filter_map(Quantity::as_index))
            .collect(),
    )
}

/// The loops of a reduction's output, with that which would fill the lanes last. A network of
/// convolutions so keeps its channels innermost from one to the next.
fn order_of_lanes(generic: &Generic, target: &Target) -> Option<Vec<usize>> {
    let written = &generic.outputs[0];
    let is_window = |input: &&Access| input.subscripts.iter().any(|it| it.indices().len() > 1);
    let lanes = Weights::of(generic)
        .map(|weights| weights.lanes)
        .or_else(|| innermost_loop(generic.inputs.iter().find(is_window)?))?;
    let is_worthwhile = written.is_projection()
        && written.value.element()?.is_float()
        && written.has_loop(lanes)
        && innermost_loop(written) != Some(lanes)
        && generic.static_extent(lanes)? % (target.vector_registers().1 / size_of::<f32>()) == 0
        && combiner(generic, 0).is_some()
        && generic.scalar_ops().all(|op| op.scalar().is_some())
        && suits_readers(
            generic.op,
            Registers::of(target).tile_width(size_of::<f32>()),
        );
    let mut order = Vec::from_iter(written.subscripts.iter().filter_map(Quantity::as_index));
    order.sort_by_key(|&index| index == lanes);
    is_worthwhile.then_some(order)
}

/// Whether the results of `op` come to packed weights, through generics and pads, and to no contraction
/// on the way that has too few channels to fill its tiles with.
fn suits_readers(op: Op, tile_width: usize) -> bool {
    let (mut pending, mut has_packed) = (VecDeque::from([op]), false);
    for _ in 0..MOST_STEPS {
        let Some(op) = pending.pop_front() else { break };
        for (user, _) in op.results().flat_map(Value::uses) {
            let reader = on_tensors(user);
            if let Some(reader) = &reader
                && let Some(weights) = Weights::of(reader)
            {
                if reader
                    .static_extent(weights.lanes)
                    .is_none_or(|it| it % tile_width != 0)
                {
                    return false;
                }
                if weights.are_large {
                    has_packed = true;
                    continue;
                }
            }
            if reader.is_some() || is_constant_pad(user) {
                pending.push_back(user);
            }
        }
    }
    has_packed
}

fn is_constant_pad(op: Op) -> bool {
    let value = || op.body(0)?.last()?.operand(0);
    op.name() == "tensor.pad"
        && op.results().all(is_plain)
        && value().is_some_and(|it| is_outside(it, op))
}

/// The result of a copy of `generic` that writes `output`, and whose innermost reduction is one along
/// which an input's elements are consecutive.
fn reduce_in_memory_order<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    output: &Access<'f>,
) -> Result<Value<'f>> {
    let is_computed = |input: &&Access| {
        input
            .value
            .definition()
            .is_some_and(|op| on_tensors(op).is_some() || is_constant_pad(op))
    };
    let last = generic
        .inputs
        .iter()
        .find(is_computed)
        .and_then(innermost_loop);
    let mut order = Vec::from_iter(0..generic.reduces.len());
    order.sort_by_key(|&index| {
        let place = output
            .subscripts
            .iter()
            .position(|it| it.as_index() == Some(index));
        (place.is_none(), place, Some(index) == last)
    });
    let mut places = vec![Quantity::default(); order.len()];
    for (place, &index) in order.iter().enumerate() {
        places[index] = Quantity::index(place);
    }
    let reduces = Vec::from_iter(order.iter().map(|&index| generic.reduces[index]));
    let inputs = Vec::from_iter(generic.inputs.iter().map(|input| input.at(&places)));
    let body = |inside: &Builder<'f>, arguments: &[Value<'f>]| {
        generic.inline_body(inside, &places, arguments.iter().copied())
    };
    Generic::build(builder, &reduces, &inputs, &[output.at(&places)], body)?
        .op
        .result()
}

/// A new tensor with these `axes` of `like`.
fn empty_in_order<'f>(builder: &Builder<'f>, like: Value<'f>, axes: &[usize]) -> Result<Value<'f>> {
    let sizes = builder.dimensions(like)?;
    builder.allocate_like(like, &Vec::from_iter(axes.iter().map(|&axis| sizes[axis])))
}

/// The op whose result has these `axes` of `tensor`.
fn transposed<'f>(builder: &Builder<'f>, tensor: Value<'f>, axes: &[usize]) -> Result<Generic<'f>> {
    let mut read = Access::whole(tensor);
    for (place, &axis) in axes.iter().enumerate() {
        read.subscripts[axis] = Quantity::index(place);
    }
    let output = Access::whole(empty_in_order(builder, tensor, axes)?);
    Generic::build(
        builder,
        &vec![false; axes.len()],
        &[read],
        &[output],
        |_, it| Ok(vec![it[0]]),
    )
}

/// Gives the users of `old` a transposition of `straight`, which has these `axes` of it. A pad comes first.
fn restore<'f>(
    builder: &Builder<'f>,
    old: Value<'f>,
    straight: Value<'f>,
    axes: &[usize],
) -> Result<()> {
    for (pad, _) in old
        .uses()
        .into_iter()
        .filter(|&(user, _)| is_constant_pad(user))
    {
        let (builder, result) = (builder.at(pad), pad.result()?);
        let sides = padding(pad).map(|side| Vec::from_iter(axes.iter().map(|&axis| side[axis])));
        let shape = axes.iter().map(|&axis| result.shape()[axis]);
        let of = builder.tensor_type(shape, result.type_ref().element_type(), None)?;
        restore(
            &builder,
            result,
            build_pad(&builder, straight, &sides, of, pad)?,
            axes,
        )?;
        builder.erase(pad)?;
    }
    if old.is_unused() {
        return Ok(());
    }
    let mut back = Vec::from_iter(0..axes.len());
    back.sort_by_key(|&place| axes[place]);
    let restored = transposed(builder, straight, &back)?.op.result()?;
    builder.replace_uses(old, restored)
}
