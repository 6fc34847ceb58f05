//! A scatter into a tensor starts from a copy. If each round keeps to its own row, it can copy that
//! row itself, which is then in the first cache of the thread that goes on to change it.

use super::sharing::keeps_to_own_row;
use crate::kernel::effects::Effects;
use crate::kernel::source_of;
use opsmith_builder::loops::combine_slice;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::ops::ops_named;
use opsmith_transforms::stock::structured::{Access, Generic};
use std::iter::successors;

/// A shorter row is copied faster together with the others.
const SHORTEST_ROW: usize = 64;

pub fn copy_rows_in_rounds(module: &Builder) -> Result<()> {
    for op in ops_named(module, "scf.for")? {
        let before = successors(op.previous(), |op| op.previous()).find(|op| !op.is_effect_free());
        if let Some(copy) = before.filter(|_| !is_in_loop(op)).and_then(Generic::read)
            && let Some([source, mut target]) = copied_by_rows(&copy, op)
            && let Some(body) = op.body(0)
            && let Some(round) = body.arguments().next()
        {
            let builder = module.at(copy.op).at_start(body);
            let sizes = builder.dimensions(target)?.split_off(1);
            let mut corner = vec![Size::Static(0); sizes.len()];
            corner.insert(0, Size::Dynamic(round));
            let (from, to) = ((source, round), (&mut target, &corner[..]));
            combine_slice(&builder, from, to, &sizes, &|_, [new, _]| Ok(new))?;
            module.erase(copy.op)?;
        }
    }
    Ok(())
}

/// The source and the target of `copy`, if the loop `op` has a round for each row, which sees no other.
fn copied_by_rows<'f>(copy: &Generic<'f>, op: Op<'f>) -> Option<[Value<'f>; 2]> {
    let target = copy.outputs.first()?.value;
    let source = source_of(copy, &Access::whole(target))?;
    let shape = target.shape().into_iter().collect::<Option<Vec<_>>>()?;
    let (&rows, row) = shape.split_first()?;
    let is_plain =
        |memref: Value| memref.type_ref().is_memref() && memref.type_ref().is_row_major();
    (source == Access::whole(source.value)
        && source.value.shape() == target.shape()
        && is_plain(source.value)
        && is_plain(target)
        && copy.op.attribute(IN_ORDER).is_none()
        && op.operands()[1].as_integer() == Some(rows as i128)
        && row
            .iter()
            .fold(1usize, |all, &size| all.saturating_mul(size))
            >= SHORTEST_ROW
        && keeps_to_own_row(op, target)
        && !Effects::of(op)?.may_write(source.value))
    .then_some([source.value, target])
}
