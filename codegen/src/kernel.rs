//! Replaces the generics on memrefs with tiled, vectorised functions.
//!
//! Each generic is read as a [`Member`], whose loops are a [`Nest`]. Members that feed one another
//! form a [`Group`], which runs them all on one block of its common loops before it goes to the next.
//! The schedule of each comes from strides, iterator kinds, the body and the target's registers. An op
//! that has no vector form, such as one on complex numbers, is left for plain loops.

mod access;
mod balance;
mod body;
mod chains;
mod cost;
pub mod dot;
mod effects;
mod extremes;
mod group;
mod inline;
mod lanes;
mod launch;
mod local;
mod loops;
mod masks;
mod math;
mod member;
mod pack;
mod partial;
mod plan;
mod prefetch;
mod remarks;
mod rounds;
mod starts;
mod step;
mod temporaries;
mod tile;
mod windows;

use crate::abi::profile::{KernelProfile, Remark};
use crate::target::Target;
use cost::{MemberId, Nest, Schedule};
use group::Group;
use local::Local;
use masks::{Guard, Mask};
use member::{Member, Waiting};
use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::numerics::sums::widen_long;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::ops::{all_ops, ops_named};
use opsmith_transforms::stock::structured::{Generic, allow_multiply_adds};
use opsmith_transforms::stock::symbols::Symbols;
use partial::Parts;
use plan::KernelPlan;
use rustc_hash::{FxHashMap, FxHashSet};

pub use cost::Registers;
pub use cost::{MOST_INTERLEAVED, TYPICAL_SIZE};
pub use dot::is_on_words;
pub use group::FARTHEST;
pub use lanes::NARROWEST_MASKED;
pub use local::{asked_axis, erase_allocation};
pub use math::is_approximated;
pub use member::{has_kernel, stated_layout};
pub use rounds::{ROLLING, ROUNDS_PREFIX, copy_rows_in_rounds};
pub use starts::source_of;

/// What the name of each kernel starts with.
pub const PREFIX: &str = "opsmith_kernel_";

/// Returns what each launch computes, by its number.
pub fn generate<'f>(
    module: &Builder<'f>,
    target: &Target,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<KernelProfile>> {
    let registers = Registers::of(target);
    // The layers of a model repeat the same few kernels.
    let (mut kernels, mut launches) = (FxHashMap::<String, String>::default(), Vec::new());
    remarks.extend(
        ops_named(module, "scf.for")?
            .into_iter()
            .filter_map(remarks::on_loop),
    );
    rounds::share_loops(module, target, &mut launches, remarks)?;
    let mut replace = |plan: KernelPlan<'f>| {
        let mut launch = |builder: &Builder<'f>| {
            let next = format!("{PREFIX}{}", kernels.len());
            let name = kernels.entry(plan.key()).or_insert_with(|| next.clone());
            if *name == next {
                plan.define(&module.located(builder.location()), name, target)?;
            }
            launches.push(plan.profile());
            plan.launch(builder, name, launches.len() - 1)
        };
        let builder = module.at(plan.last_op());
        if is_in_loop(plan.last_op()) {
            plan.inline_if_small(&builder, target, &mut launch)?;
        } else {
            launch(&builder)?;
        }
        remarks.extend(plan.remarks(target));
        plan.erase(module)
    };
    for block in blocks_outside_generics(all_ops(module)?) {
        for group in groups(module, block, registers)? {
            let mut masked = None;
            if let Some(mut mask) = Mask::of(&group, &Local::all(&group)) {
                let builder = module.at(group.members[MemberId::FIRST].generic.op);
                let guard = Guard::build(&builder, &mask.guarded)?;
                for pass in &guard.passes {
                    if let Some(member) = Member::read(&builder.before(pass.op), pass)? {
                        replace(KernelPlan::new(
                            Group::new(member, registers),
                            None,
                            registers,
                        ))?;
                    }
                }
                let may_skip = mask.compute_unknowns(&builder, &group, guard.holds)?;
                masked = Some((mask, may_skip));
            }
            replace(KernelPlan::new(group, masked, registers))?;
        }
    }
    let left = ops_named(module, "linalg.generic")?
        .into_iter()
        .filter_map(Generic::read);
    remarks.extend(left.filter_map(|generic| remarks::on_plain_loops(&generic)));
    let mut seen = FxHashSet::default();
    remarks.retain(|remark| seen.insert(remark.clone()));
    temporaries::keep_between_rounds(module)?;
    Ok(launches)
}

fn blocks_outside_generics(mut ops: Vec<Op<'_>>) -> Vec<Block<'_>> {
    ops.retain(|op| op.name() != "linalg.generic");
    ops.into_iter().flat_map(Op::blocks).collect()
}

/// The generics of `block` that have a vector form.
fn members<'f>(module: &Builder<'f>, block: Block<'f>) -> Result<Waiting<'f>> {
    let mut waiting = Waiting::default();
    let free_to_reorder = block.ops().filter(|op| op.attribute(IN_ORDER).is_none());
    for generic in Vec::from_iter(free_to_reorder.filter_map(Generic::read)) {
        let builder = module.at(generic.op);
        chains::shorten(&builder, &generic)?;
        if let Some(member) = Member::read(&builder, &generic)? {
            allow_multiply_adds(&builder, &generic)?;
            let member = starts::absorb_starts(&builder, member, &mut waiting)?;
            waiting.insert(member.generic.op, member);
        } else {
            widen_long(&builder, &generic)?;
        }
    }
    Ok(waiting)
}

fn groups<'f>(
    module: &Builder<'f>,
    block: Block<'f>,
    registers: Registers,
) -> Result<Vec<Group<'f>>> {
    let (mut waiting, mut groups) = (members(module, block)?, Vec::new());
    for op in Vec::from_iter(block.ops()) {
        if let Some(first) = waiting.remove(&op) {
            groups.push(Group::gather(module, first, &mut waiting, registers)?);
        }
    }
    Ok(groups)
}

/// What the code of one member is emitted from.
struct Kernel<'a, 'f> {
    member: &'a Member<'f>,
    /// The member's loops within one block.
    nest: &'a Nest,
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
