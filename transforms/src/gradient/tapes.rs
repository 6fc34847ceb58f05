//! A tape holds one value of a loop's body for each round.

use crate::stock::control::BOUNDS;
use crate::stock::shapes::{empty, result_sizes, stated_size};
use crate::stock::slices::{Amount, Slice};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::{Builder, Op, Result, Size, Value};

/// A tape for so many `rounds`, with room for a value of the type `of` that has at most `sizes`.
pub fn allocate<'f>(
    builder: &Builder<'f>,
    rounds: Size<'f>,
    of: TypeRef<'f>,
    sizes: &[Size<'f>],
) -> Result<Value<'f>> {
    empty(builder, of.element_type(), &[&[rounds], sizes].concat())
}

fn row<'f>(tape: Value<'f>, round: Value<'f>, sizes: &[Size<'f>]) -> Slice<'f> {
    let mut offsets = vec![Amount::Static(0); 1 + sizes.len()];
    offsets[0] = Amount::Dynamic(round);
    let sizes = [Size::Static(1)]
        .iter()
        .chain(sizes)
        .map(|&size| size.into());
    Slice::dense(tape, offsets, sizes.collect())
}

pub fn write<'f>(
    builder: &Builder<'f>,
    tape: Value<'f>,
    round: Value<'f>,
    value: Value<'f>,
) -> Result<Value<'f>> {
    if !value.type_ref().is_tensor() {
        return builder.store(value, tape, &[round]);
    }
    row(tape, round, &builder.dimensions(value)?).insert(builder, value)
}

pub fn read<'f>(
    builder: &Builder<'f>,
    tape: Value<'f>,
    round: Value<'f>,
    of: TypeRef<'f>,
    sizes: &[Size<'f>],
) -> Result<Value<'f>> {
    if !of.is_tensor() {
        return builder.load(tape, &[round]);
    }
    row(tape, round, sizes).build(builder, "tensor.extract_slice", &[tape], of)
}

/// A size of `tensor`. That of a tape is the one that it was made with, so nested tapes share their sizes.
pub fn size<'f>(builder: &Builder<'f>, tensor: Value<'f>, axis: usize) -> Result<Size<'f>> {
    let made = start_of_tape(tensor).map(|it| result_sizes(tensor.type_ref(), &it.operands()));
    match made
        .map(|sizes| sizes[axis])
        .or_else(|| stated_size(tensor, axis))
    {
        Some(size) => Ok(size),
        None => builder.dimension(tensor, axis),
    }
}

/// The `tensor.empty` that a loop has filled to give `tensor`, with one insertion in each round.
fn start_of_tape(tensor: Value<'_>) -> Option<Op<'_>> {
    let op = tensor.definition().filter(|op| op.name() == "scf.for")?;
    let (body, position) = (op.body(0)?, tensor.position());
    let next = body.last()?.operand(position)?.definition()?;
    let inserts = matches!(next.name(), "tensor.insert" | "tensor.insert_slice")
        && next.operand(1) == body.arguments().nth(1 + position);
    let start = op.operand(BOUNDS + position)?.definition()?;
    (inserts && start.name() == "tensor.empty").then_some(start)
}
