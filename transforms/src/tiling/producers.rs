//! Picks the producers that can be computed tile by tile.

use crate::stock::structured::Generic;
use crate::workarounds::subscripts::{IsTiled, can_slice};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Op, Value};

/// MLIR copies a producer once for each path to it, so the code can double with each.
const MOST_COPIES: usize = 64;

/// The producers that nothing but `root` depends on, each before its users.
pub fn fusible<'f>(root: &Generic<'f>, is_tiled: IsTiled) -> Vec<Generic<'f>> {
    let (mut group, mut spare) = (vec![(root.clone(), 1)], MOST_COPIES);
    loop {
        let copies_for = |(user, position): (Op<'f>, usize)| {
            if user.name() == "tensor.dim" {
                return Some(0);
            }
            let (user, copies) = group.iter().find(|(member, _)| member.op == user)?;
            let is_sliced = if user.op == root.op {
                is_read_by_tile(root, position, is_tiled)
            } else {
                can_slice(user.accesses().nth(position)?, &|_| true)
            };
            is_sliced.then_some(*copies)
        };
        let joins = |value: Value<'f>| {
            let op = value.definition()?;
            let is_member = group.iter().any(|(member, _)| member.op == op);
            if is_member || op.block() != root.op.block() || op.results().len() != 1 {
                return None;
            }
            let producer = Generic::read(op)?;
            let output = &producer.outputs[0];
            let is_loop = |subscript: &Quantity| subscript.as_index().is_some();
            let is_plain = output.is_projection() && output.subscripts.iter().all(is_loop);
            let uses = value.uses().into_iter();
            let copies = uses.map(copies_for).sum::<Option<usize>>()?;
            let is_movable = op.is_effect_free() && !super::is_empty(&producer);
            (is_plain && copies <= spare && is_movable).then_some((producer, copies))
        };
        let mut operands = group.iter().flat_map(|(member, _)| member.op.operands());
        let Some((producer, copies)) = operands.find_map(joins) else {
            let producers = group.into_iter().skip(1).rev();
            return producers.map(|(producer, _)| producer).collect();
        };
        spare -= copies;
        group.push((producer, copies));
    }
}

/// An output's producer must run once for each element. Fused into the tiles of a reduction, it
/// would start the sum afresh in each.
fn is_read_by_tile(root: &Generic, position: usize, is_tiled: IsTiled) -> bool {
    match position.checked_sub(root.inputs.len()) {
        None => can_slice(&root.inputs[position], is_tiled),
        Some(output) => {
            let (output, mut loops) = (&root.outputs[output], 0..root.reduces.len());
            output.is_projection() && loops.all(|index| !is_tiled(index) || output.has_loop(index))
        }
    }
}
