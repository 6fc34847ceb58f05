//! Replaces the generics on memrefs with tiled, vectorised functions.
//!
//! Each generic is read as a [`Nest`] of loops. Nests that feed one another form a [`Group`], which
//! runs them all on one block of its common loops before it goes to the next. The schedule of each
//! comes from strides, iterator kinds, the body and the target's registers. An op that has no vector
//! form, such as one on complex numbers, is left for plain loops.

mod access;
mod balance;
mod blocking;
mod body;
mod effects;
mod group;
mod lanes;
mod launch;
mod local;
mod loops;
mod math;
mod nest;
mod pack;
mod partial;
mod plan;
mod prefetch;
mod schedule;
mod starts;
mod tile;

use crate::{KernelProfile, Target};
use group::Group;
use nest::Nest;
use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::numerics::sums::widen_long;
use opsmith_transforms::stock::ops::all_ops;
use opsmith_transforms::stock::structured::{Generic, allow_multiply_adds};
use opsmith_transforms::stock::symbols::Symbols;
use partial::Parts;
use plan::Plan;
use rustc_hash::FxHashMap;
use schedule::Schedule;

/// What the name of each kernel starts with.
pub const PREFIX: &str = "opsmith_kernel_";

/// The generics of a block that no group has taken yet.
type Nests<'f> = FxHashMap<Op<'f>, Nest<'f>>;

/// Returns what each launch computes, by its number.
pub fn generate(module: &Builder, target: &Target) -> Result<Vec<KernelProfile>> {
    // The layers of a model repeat the same few kernels.
    let (mut kernels, mut launches) = (FxHashMap::<String, String>::default(), Vec::new());
    let holders = all_ops(module)?
        .into_iter()
        .filter(|op| op.name() != "linalg.generic");
    for block in holders.flat_map(Op::blocks).collect::<Vec<_>>() {
        for group in groups(module, block, target)? {
            let plan = Plan::new(group, target);
            let next = format!("{PREFIX}{}", kernels.len());
            let name = kernels.entry(plan.key()).or_insert_with(|| next.clone());
            let builder = module.at(plan.last_op());
            if *name == next {
                plan.define(&module.located(builder.location()), name, target)?;
            }
            plan.launch(&builder, name, launches.len())?;
            launches.push(plan.profile());
            plan.erase(module)?;
        }
    }
    Ok(launches)
}

fn groups<'f>(module: &Builder<'f>, block: Block<'f>, target: &Target) -> Result<Vec<Group<'f>>> {
    let mut nests = Nests::default();
    let free_to_reorder = block.ops().filter(|op| op.attribute(IN_ORDER).is_none());
    for generic in free_to_reorder
        .filter_map(Generic::read)
        .collect::<Vec<_>>()
    {
        let builder = module.at(generic.op);
        if let Some(nest) = Nest::new(&builder, generic.clone())? {
            allow_multiply_adds(&builder, &nest.generic)?;
            let nest = starts::absorb_starts(&builder, nest, &mut nests)?;
            nests.insert(nest.generic.op, nest);
        } else {
            widen_long(&builder, &generic)?;
        }
    }
    let mut groups = Vec::new();
    for op in block.ops().collect::<Vec<_>>() {
        if let Some(first) = nests.remove(&op) {
            groups.push(Group::gather(module, first, &mut nests, target)?);
        }
    }
    Ok(groups)
}

/// What the code of one nest is emitted from.
struct Kernel<'a, 'f> {
    nest: &'a Nest<'f>,
    schedule: &'a Schedule,
    target: &'a Target,
    symbols: Symbols<'f>,
    /// The pointer of each buffer, and the value of each scalar from outside the body.
    captures: Mapping<'f>,
    /// The memory for each packed input.
    panels: Vec<Value<'f>>,
    /// How a long sum is cut, and the memory for its totals.
    parts: Option<(&'a Parts, Value<'f>)>,
    /// The additions that run as multiply-adds.
    moved_additions: Vec<Op<'f>>,
}
