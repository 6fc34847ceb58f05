//! The buffers that only the members of a group use. Just one block of each exists at a time.

use super::cost::{LoopId, MemberId};
use super::group::Group;
use super::member::Buffer;
use crate::abi::memory::is_allocation;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::shapes::result_sizes;
use opsmith_transforms::stock::symbols::product;

/// A row this long starts at a multiple of `ROW_UNIT` elements, and so on a cache line.
const LONG_ROW: usize = 128;
const ROW_UNIT: usize = 16;

pub struct Local<'f> {
    pub memref: Value<'f>,
    /// For each dimension that is cut, its size in a block.
    pub widths: Vec<Option<usize>>,
    pub last_user: MemberId,
    /// The dimension that goes innermost, if the order is not the buffer's own.
    turned: Option<usize>,
}

impl<'f> Local<'f> {
    pub fn all(group: &Group<'f>) -> Vec<Self> {
        let (Some(blocking), members) = (&group.blocking, &group.members) else {
            return Vec::new();
        };
        let is_inside = |&(user, _): &(Op<'f>, usize)| {
            user.name() == "memref.dealloc"
                || asked_axis(user).is_some()
                || members.iter().any(|member| member.generic.op == user)
        };
        // Memory from another block may carry contents from one round of a loop to the next.
        let block = members[MemberId::FIRST].generic.op.block();
        let is_fresh = |op: Op<'f>| is_allocation(op) && op.block() == block;
        let mut locals = Vec::new();
        for (id, member) in members.iter_enumerated() {
            for output in &member.generic.outputs {
                let memref = output.value;
                if !memref.definition().is_some_and(is_fresh)
                    || !memref.uses().iter().all(is_inside)
                {
                    continue;
                }
                let (mut widths, mut turned) = (Vec::new(), None);
                for (axis, index) in output.subscripts.iter().map(LoopId::of).enumerate() {
                    let common = group.common.position(|loops| index == Some(loops[id]));
                    widths.push(common.and_then(|common| blocking.widths[common]));
                    if common.is_some() && common == blocking.turned {
                        turned.get_or_insert(axis);
                    }
                }
                let last_user = members.rposition(|user| user.buffer(memref).is_some());
                locals.push(Self {
                    memref,
                    widths,
                    last_user: last_user.unwrap_or(id),
                    turned,
                });
            }
        }
        locals
    }

    /// The sizes of one block, and the step of each dimension, in the symbols of a nest that has `buffer`.
    pub fn layout(&self, buffer: &Buffer<'f>) -> (Vec<Quantity>, Vec<Quantity>) {
        let mut order: Vec<_> = (0..self.widths.len()).collect();
        order.sort_by_key(|&axis| Some(axis) == self.turned);
        let (mut sizes, mut steps) = (Vec::new(), vec![Quantity::default(); order.len()]);
        for &axis in order.iter().rev() {
            // The type, unlike a loop's extent, is the same for every nest.
            let size = match self.widths[axis].or(self.memref.shape()[axis]) {
                Some(size @ LONG_ROW..) if sizes.is_empty() => {
                    (size.next_multiple_of(ROW_UNIT) as i128).into()
                }
                Some(size) => (size as i128).into(),
                None => buffer.sizes[axis].clone(),
            };
            steps[axis] = product(sizes.clone());
            sizes.push(size);
        }
        (sizes, steps)
    }
}

/// The dimension whose size `op` gives, if it is a `memref.dim` of a known one.
pub fn asked_axis(op: Op) -> Option<usize> {
    if op.name() != "memref.dim" {
        return None;
    }
    let axis = usize::try_from(op.operand(1)?.as_integer()?).ok()?;
    (axis < op.operands()[0].shape().len()).then_some(axis)
}

/// Erases a local buffer, once the members are gone.
pub fn erase_allocation<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<()> {
    let Some(allocation) = memref.definition() else {
        return Ok(());
    };
    let sizes = result_sizes(memref.type_ref(), &allocation.operands());
    for (user, _) in memref.uses() {
        match asked_axis(user) {
            Some(axis) => builder.replace(user, &[builder.at(user).size(sizes[axis])?])?,
            None => builder.erase(user)?,
        }
    }
    builder.erase(allocation)
}
