//! The buffers that only the members of a group use. Just one block of each exists at a time.

use super::group::Group;
use super::nest::Buffer;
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
                || members.iter().any(|member| member.nest.generic.op == user)
        };
        // Memory from another block may carry contents from one round of a loop to the next.
        let is_fresh =
            |op: Op<'f>| is_allocation(op) && op.block() == members[0].nest.generic.op.block();
        let mut locals = Vec::new();
        for (place, member) in members.iter().enumerate() {
            for output in member.nest.generic.outputs.iter().filter(|output| {
                output.value.definition().is_some_and(is_fresh)
                    && output.value.uses().iter().all(is_inside)
            }) {
                let common = |subscript: &Quantity| {
                    group
                        .common
                        .iter()
                        .position(|indices| subscript.as_index() == Some(indices[place]))
                };
                let commons: Vec<_> = output.subscripts.iter().map(common).collect();
                locals.push(Self {
                    memref: output.value,
                    widths: commons
                        .iter()
                        .map(|&common| blocking.widths[common?])
                        .collect(),
                    turned: commons
                        .iter()
                        .position(|&common| common.is_some() && common == blocking.turned),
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
fn asked_axis(op: Op) -> Option<usize> {
    let axis = usize::try_from(
        op.operand(1)
            .filter(|_| op.name() == "memref.dim")?
            .as_integer()?,
    )
    .ok();
    axis.filter(|&axis| axis < op.operands()[0].shape().len())
}

/// Erases a local buffer, once the members are gone.
pub fn erase_allocation<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<()> {
    let Some(allocation) = memref.definition() else {
        return Ok(());
    };
    let sizes = result_sizes(memref.type_ref(), &allocation.operands());
    for (user, _) in memref.uses() {
        let size = asked_axis(user)
            .map(|axis| builder.at(user).size(sizes[axis]))
            .transpose()?;
        builder.replace(user, size.as_slice())?;
    }
    builder.erase(allocation)
}
