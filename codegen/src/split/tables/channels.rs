//! The three channels of a pixel would fill only three lanes. But to a load, a row of pixels may as well
//! be a row of elements. With tables of the positions in that, the two loops run as one.

use super::line::{Change, Line};
use crate::kernel::NARROWEST_MASKED;
use crate::split::piece::Cutter;
use crate::split::sizes::Sizes;
use crate::target::Target;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::{AddI, MulI};
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::structured::{Access, Generic, extent};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// With this many channels, those of one pixel fill the lanes well enough.
fn enough_channels(target: &Target) -> usize {
    target.vector_registers().1 / NARROWEST_MASKED
}

fn loads<'f>(generic: &Generic<'f>) -> Vec<Op<'f>> {
    Vec::from_iter(generic.body.walk().filter(|op| op.name() == "memref.load"))
}

/// Whether there may be few channels, and each load takes them from a pixel that the two loops decide.
pub fn can_fold<'f>(generic: &Generic<'f>, [pixel, channel]: [usize; 2], target: &Target) -> bool {
    let (both, alone) = (
        Line::of(generic, &[pixel, channel]),
        Line::of(generic, &[channel]),
    );
    let takes_pixel = |load: Op<'f>| match load.operands()[..] {
        [memref, .., column, last] => {
            load.block() == Some(generic.body)
                && is_outside(memref, generic.op)
                && memref.type_ref().is_row_major()
                && both.change(column) == Change::Computed
                && alone.change(last) == Change::Counting
        }
        _ => false,
    };
    let runs_on = |(argument, access): (Value<'f>, &Access)| {
        let moves = |it: &&Quantity| [pixel, channel].iter().any(|at| it.indices().contains(at));
        let moving = access.subscripts.iter().filter(moves).count();
        let ends_in_both = access
            .subscripts
            .ends_with(&[pixel, channel].map(Quantity::index));
        moving == 0
            || both.change(argument) == Change::Computed
            || moving == 2 && ends_in_both && access.value.type_ref().is_row_major()
    };
    let mut nested = generic
        .scalar_ops()
        .flat_map(Op::blocks)
        .flat_map(|block| block.walk());
    pixel + 1 == channel
        && generic
            .static_extent(channel)
            .is_none_or(|count| count < enough_channels(target))
        && loads(generic).into_iter().all(takes_pixel)
        && generic
            .body
            .arguments()
            .zip(generic.accesses())
            .all(runs_on)
        && nested.all(|op| op.loop_index().is_none())
}

/// Replaces `generic`. Returns the op for few channels and that for many, if the sizes allow each.
pub fn fold<'f>(
    module: &Builder<'f>,
    generic: Generic<'f>,
    [_, channel]: [usize; 2],
    target: &Target,
) -> Result<[Option<Generic<'f>>; 2]> {
    let builder = module.at(generic.op);
    let Size::Dynamic(count) = extent(&builder, &generic, channel)? else {
        flatten_loads(module, &generic)?;
        return Ok([Some(generic), None]);
    };
    let enough = builder.index(enough_channels(target) as i128)?;
    let mut copies = [None, None];
    builder.if_else(
        builder.compare_integers(Ult, count, enough)?,
        &[],
        |builder, are_few| {
            copies[usize::from(!are_few)] =
                Generic::read(builder.copy(generic.op, &mut Mapping::default())?);
            Ok(Vec::new())
        },
    )?;
    module.erase(generic.op)?;
    if let Some(folded) = &copies[0] {
        flatten_loads(module, folded)?;
    }
    Ok(copies)
}

/// Has each load read a view in which the last two dimensions are one.
fn flatten_loads<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let Some(sizes) = Sizes::new(module, generic)? else {
        return Ok(());
    };
    let (before, cutter) = (sizes.builder, Cutter::new(sizes, generic)?);
    let (mut views, mut positions) = (FxHashMap::default(), FxHashMap::default());
    for load in loads(generic) {
        let (builder, operands) = (module.at(load), load.operands());
        let [memref, ref outer @ .., column, channel] = operands[..] else {
            continue;
        };
        if let Entry::Vacant(new) = views.entry(memref) {
            new.insert(cutter.flat_rows(&before, memref)?);
        }
        let count = cutter.shape(memref)[outer.len() + 1].clone();
        let key = (column, channel, count);
        if !positions.contains_key(&key) {
            let count = cutter.sizes.symbols.compute(&builder, &key.2)?;
            let start = builder.apply(MulI, &[column, count])?;
            positions.insert(key.clone(), builder.apply(AddI, &[start, channel])?);
        }
        let position = [outer, &[positions[&key]]].concat();
        module.replace(load, &[builder.load(views[&memref], &position)?])?;
    }
    Ok(())
}
