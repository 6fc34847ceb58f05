//! An op that reads one half of each row from one place and the other half from another, as a rotary
//! embedding does, has no interior that is most of it. Cut into those sections, each is all interior.

use super::borders;
use super::excerpt::Excerpt;
use super::is_parallel;
use super::piece::{Cutter, Piece, can_shift};
use super::sizes::Sizes;
use crate::kernel::has_kernel;
use crate::scalars::linear::{is_linear, is_word, linear, predicate};
use opsmith_builder::model::ScalarOp::RemSI;
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Sgt, Sle, Slt};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::structured::{Generic, innermost_loop};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const MOST_SECTIONS: usize = 3;

/// A shorter section fills too few vectors.
const SHORTEST: i128 = 16;

/// Returns whether `generic` is gone.
pub fn split<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<bool> {
    let (builder, output) = (&module.at(generic.op), generic.outputs.first());
    let Some(index) = output.and_then(innermost_loop) else {
        return Ok(false);
    };
    let is_fit = generic.body.walk().any(|op| op.name() == "memref.load")
        && (0..generic.reduces.len()).all(|each| is_parallel(generic, each))
        && generic.accesses().all(|access| can_shift(access, index));
    let Some(extent) = generic.static_extent(index).filter(|_| is_fit) else {
        return Ok(false);
    };
    let ends = Vec::from_iter(ends(generic, index, extent as i128));
    let is_long = |[start, end]: &[i128; 2]| end - start >= SHORTEST;
    if !(2..=MOST_SECTIONS).contains(&(ends.len() - 1))
        || !ends.array_windows().all(is_long)
        || !has_kernel(builder, generic)?
    {
        return Ok(false);
    }
    let Some(sizes) = Sizes::new(module, generic)? else {
        return Ok(false);
    };
    let whole = Piece::whole(&sizes.extents);
    let mut cutter = Cutter::new(sizes, generic)?;
    for &[start, end] in ends.array_windows() {
        let piece = whole.with(index, start.into(), (end - start).into());
        let accesses = [&generic.inputs[..], &generic.outputs];
        let body = |inside: &Builder<'f>, indices: &[_], arguments: &[_]| {
            Excerpt::whole(generic).copy_at(inside, indices, arguments)
        };
        let section = cutter.build(builder, &piece, &generic.reduces, accesses, body)?;
        if let Some(section) = Generic::read(section) {
            borders::split_section(module, &section)?;
        }
    }
    builder.erase(generic.op)?;
    Ok(true)
}

/// Both ends of the loop `index`, and each place between where a comparison turns or a remainder wraps.
fn ends<'f>(generic: &Generic<'f>, index: usize, extent: i128) -> BTreeSet<i128> {
    let (mut numbers, mut ends) = (FxHashMap::<Value, Quantity>::default(), BTreeSet::new());
    // What is added to the index, if that is all that `quantity` does.
    let shift = |quantity: Quantity| (quantity - Quantity::index(index)).as_constant();
    for op in generic.body.walk() {
        let number = |value: Value<'f>| match value.as_integer() {
            Some(number) => is_word(value).then(|| number.into()),
            None => numbers.get(&value).cloned(),
        };
        let operands = op.operands().into_iter().map(number);
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else {
            continue;
        };
        if op.loop_index() == Some(index) {
            numbers.extend(op.results().zip([Quantity::index(index)]));
        } else if is_linear(op) {
            numbers.extend(op.results().zip(linear(op, &operands)));
        } else if let [left, right] = &operands[..] {
            let turn = shift(left.clone() - right.clone()).map(|shift| -shift);
            match (predicate(op), op.scalar(), right.as_constant()) {
                (Some(Slt | Sge), ..) => ends.extend(turn),
                (Some(Sle | Sgt), ..) => ends.extend(turn.map(|turn| turn + 1)),
                (_, Some(RemSI), Some(period @ 1..)) if let Some(shift) = shift(left.clone()) => {
                    let wraps = (0..=MOST_SECTIONS as i128).map(|count| count * period);
                    ends.extend(wraps.map(|wrap| wrap + (-shift).rem_euclid(period)));
                }
                _ => {}
            }
        }
    }
    ends.retain(|end| (0..extent).contains(end));
    ends.extend([0, extent]);
    ends
}
