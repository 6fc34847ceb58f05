//! The points of a generic, one at a time: its reads, a copy of its body, and loops over them all.

use super::values::{look_up, recompute};
use crate::stock::structured::{Access, Generic, position};
use opsmith_builder::ir::Mapping;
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
    // An accumulator is a scalar inside the last loop that it moves with, so its gradient stays in a register.
    let level = |output: &Access| match output.is_projection() {
        true => (0..extents.len())
            .rfind(|&it| output.has_loop(it))
            .map_or(0, |last| last + 1),
        false => extents.len(),
    };
    let levels = Vec::from_iter(generic.outputs.iter().map(level));
    let starts = Vec::from_iter(generic.outputs.iter().map(|output| output.value));
    Loops {
        generic,
        extents,
        levels,
    }
    .build(builder, &[], &starts)
}

struct Loops<'a, 'f> {
    generic: &'a Generic<'f>,
    extents: &'a [Size<'f>],
    /// For each output, inside how many loops its element is read and written.
    levels: Vec<usize>,
}

impl<'f> Loops<'_, 'f> {
    /// Takes `outputs` through the loops inside those at `indices`.
    fn build(
        &self,
        builder: &Builder<'f>,
        indices: &[Value<'f>],
        outputs: &[Value<'f>],
    ) -> Result<Vec<Value<'f>>> {
        let (mut carried, mut places) = (outputs.to_vec(), Vec::new());
        for output in (0..outputs.len()).filter(|&it| self.levels[it] == indices.len()) {
            let place = position(builder, &self.generic.outputs[output], indices)?;
            carried[output] = builder.load(outputs[output], &place)?;
            places.push((output, place));
        }
        let mut next = match self.extents.get(indices.len()) {
            Some(&extent) => {
                let bounds = [builder.index(0)?, builder.size(extent)?, builder.index(1)?];
                builder.for_loop(bounds, &carried, |inside, index, carried| {
                    self.build(inside, &[indices, &[index]].concat(), carried)
                })?
            }
            None => self.point(builder, indices, &carried)?,
        };
        for (output, place) in places {
            next[output] = builder.store(next[output], outputs[output], &place)?;
        }
        Ok(next)
    }

    fn point(
        &self,
        builder: &Builder<'f>,
        indices: &[Value<'f>],
        accumulators: &[Value<'f>],
    ) -> Result<Vec<Value<'f>>> {
        let inputs = self
            .generic
            .inputs
            .iter()
            .map(|input| load(builder, input, indices));
        let elements = [&inputs.collect::<Result<Vec<_>>>()?, accumulators].concat();
        let mapping = instantiate(builder, self.generic, &elements, Some(indices))?.1;
        let yields = self.generic.yields().into_iter();
        Ok(yields.map(|next| look_up(&mapping, next)).collect())
    }
}
