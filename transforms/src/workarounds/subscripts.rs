//! Keeps MLIR's tiling from the subscripts that it silently gets wrong.
//!
//! It slices an operand from the subscript of a tile's first point to that of its last, and reads
//! the slice with the same subscript. That is right only for a sum of loops with positive factors,
//! even where no loop of the sum is tiled.

use crate::stock::structured::{Access, Generic};
use opsmith_builder::ir::{Attribute, Mapping};
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result};

pub const MAPS: &str = "indexing_maps";

pub type IsTiled<'a> = &'a dyn Fn(usize) -> bool;

fn is_sliceable(subscript: &Quantity, is_tiled: IsTiled) -> bool {
    let indices = subscript.indices();
    let grows = |&index: &usize| {
        let unit = |variable| Some(i128::from(variable == Variable::Index(index)));
        subscript.evaluate(unit) > subscript.evaluate(|_| Some(0))
    };
    !indices.iter().copied().any(is_tiled)
        || subscript.divisors().is_empty() && indices.iter().all(grows)
}

pub fn can_slice(access: &Access, is_tiled: IsTiled) -> bool {
    let mut subscripts = access.subscripts.iter();
    subscripts.all(|subscript| is_sliceable(subscript, is_tiled))
}

/// Copies the op, but reads each input that cannot be sliced in the body, through `linalg.index`.
pub fn copy_for_tiling<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    is_tiled: IsTiled,
    mapping: &mut Mapping<'f>,
) -> Result<Op<'f>> {
    let is_unsliceable = |access| !can_slice(access, is_tiled);
    if let Some(output) = generic.outputs.iter().position(is_unsliceable) {
        let problem = format!(
            "a subscript of output {output} divides or reverses a tiled loop; give that loop the size 0"
        );
        return Err(Error::new(ErrorKind::Setting, problem));
    }
    let copy = builder.copy(generic.op, mapping)?;
    if !generic.inputs.iter().any(is_unsliceable) {
        return Ok(copy);
    }
    let old =
        Generic::read(copy).ok_or_else(|| Error::new(ErrorKind::Setting, "it does not verify"))?;
    // Such an input stays, unread, since its other dimensions may be all that sizes a loop.
    let mut inputs = old.inputs.clone();
    for subscript in inputs.iter_mut().flat_map(|input| &mut input.subscripts) {
        if !is_sliceable(subscript, is_tiled) {
            *subscript = 0.into();
        }
    }
    let (builder, reduces) = (&builder.located(copy.location()), &old.reduces);
    let new = Generic::build(
        builder,
        reduces,
        &inputs,
        &old.outputs,
        |inside, arguments| {
            let mut arguments = arguments.to_vec();
            for (argument, input) in arguments.iter_mut().zip(&old.inputs) {
                if !can_slice(input, is_tiled) {
                    let compute =
                        |subscript| inside.quantity(subscript, |index| inside.loop_index(index));
                    let position: Result<Vec<_>> = input.subscripts.iter().map(compute).collect();
                    *argument = inside.load(input.value, &position?)?;
                }
            }
            let loops: Vec<_> = (0..reduces.len()).map(Quantity::index).collect();
            old.inline_body(inside, &loops, arguments)
        },
    )?;
    mapping.extend(generic.op.results().zip(new.op.results()));
    builder.erase(copy)?;
    Ok(new.op)
}

/// Has MLIR take the whole of each dimension whose subscript has no tiled loop, by making that
/// subscript 0. Returns the maps to give back to the op once it is tiled.
pub fn hide_untiled<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    is_tiled: IsTiled,
) -> Result<Option<Attribute<'f>>> {
    // A named op has only subscripts that MLIR slices rightly.
    let Some(generic) = Generic::read(op).filter(|_| op.name() == "linalg.generic") else {
        return Ok(None);
    };
    let (old, dimensions, mut new) = (op.attribute(MAPS), generic.reduces.len(), Vec::new());
    for access in generic.accesses() {
        let mut results = access.subscripts.clone();
        for subscript in &mut results {
            if subscript.as_index().is_none() && !subscript.indices().into_iter().any(is_tiled) {
                *subscript = 0.into();
            }
        }
        new.push(builder.indexing_map(dimensions, &results)?);
    }
    builder.set_attribute(op, MAPS, builder.list_attribute(&new))?;
    Ok(old)
}
