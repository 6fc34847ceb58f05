//! A tape holds one value of a loop's body for each round.

use crate::stock::shapes::empty;
use crate::stock::slices::{Amount, Slice};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::{Builder, Result, Size, Value};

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
