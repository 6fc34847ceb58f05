//! A group as stages of one kernel: each cut to a block and scheduled, with its scratch memory.

use super::cost::{LoopId, MemberId, Nest, PerMember, Registers, Schedule, static_extent};
use super::group::Group;
use super::local::{Local, erase_allocation};
use super::masks::Mask;
use super::member::Member;
use super::partial::Parts;
use crate::abi::profile::KernelProfile;
use derive_more::{From, Into};
use opsmith_builder::model::Element;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::symbols::{parts, product};
use typed_index_collections::{TiVec, ti_vec};

/// A part of a thread's scratch memory.
#[derive(Clone, Copy, Debug, From, Into)]
pub struct SlotId(usize);
pub type PerSlot<T> = TiVec<SlotId, T>;

/// How one member runs on a block.
pub struct KernelStage<'f> {
    pub member: Member<'f>,
    /// Its loops are those of one block. After the member's symbols come two for each cut loop: where
    /// the block starts, and its extent.
    pub nest: Nest,
    pub schedule: Schedule,
    /// The start and the extent of the part of a loop that a mask leaves. They are the last two symbols.
    pub unmasked: Option<[Quantity; 2]>,
    /// The slot of each packed input.
    pub panels: Vec<SlotId>,
    /// How a long sum is cut, and the slot of its totals.
    pub parts: Option<(Parts, SlotId)>,
}

/// A common loop that is cut into blocks. Its extent is in the symbols of the first stage.
#[derive(Debug)]
pub struct Cut {
    loops: PerMember<LoopId>,
    pub extent: Quantity,
    pub width: usize,
}

/// What a stage keeps in a slot. The sizes are in that stage's symbols.
pub struct Claim {
    pub stage: MemberId,
    pub element: Element,
    pub sizes: Vec<Quantity>,
}

#[derive(Default)]
pub struct KernelPlan<'f> {
    pub stages: PerMember<KernelStage<'f>>,
    pub cuts: Vec<Cut>,
    /// Each slot is as large as its largest claim.
    pub slots: PerSlot<Vec<Claim>>,
    /// The slots that hold nothing that a later stage reads.
    free: Vec<SlotId>,
    /// The buffers that only the stages use, each with the slot that holds a block of it.
    locals: Vec<(Value<'f>, SlotId)>,
}

impl<'f> KernelPlan<'f> {
    /// A `mask` comes with the value that its guard has.
    pub fn new(
        group: Group<'f>,
        mask: Option<(Mask<'f>, Value<'f>)>,
        registers: Registers,
    ) -> Self {
        let (mut plan, locals, mut masked_cut) = (Self::default(), Local::all(&group), 0);
        for (common, loops) in group.common.into_iter_enumerated() {
            let mut width = group
                .blocking
                .as_ref()
                .and_then(|blocking| blocking.widths[common]);
            if let Some((mask, _)) = mask.as_ref().filter(|(mask, _)| mask.rows == common) {
                (width, masked_cut) = (Some(mask.block_rows), plan.cuts.len());
            }
            // An op alone has no other blocks for its batches, which the threads must be able to share.
            let is_batch = |(mask, _): &(Mask, _)| usize::from(common) < mask.rows.into();
            if group.blocking.is_none() && mask.as_ref().is_some_and(is_batch) {
                width = Some(1);
            }
            let Some(width) = width else { continue };
            let extent = match static_extent(&group.demands, &loops) {
                Some(extent) => extent.into(),
                None => group.members[MemberId::FIRST]
                    .nest
                    .extent(loops[MemberId::FIRST]),
            };
            plan.cuts.push(Cut {
                loops,
                extent,
                width,
            });
        }
        for (id, mut member) in group.members.into_iter_enumerated() {
            let skipping = mask.as_ref().and_then(|(mask, guard)| {
                let columns = mask.skipping[id]?;
                let may_skip = member.symbols.size(Size::Dynamic(*guard));
                let gaps = mask.gaps_in(&mut member.symbols);
                member.nest.symbols = member.symbols.values.len();
                Some((gaps, columns, may_skip))
            });
            let (mut nest, blocks) = plan.cut(&member);
            let unmasked = skipping.map(|(gaps, columns, may_skip)| {
                let all = nest.extent(columns);
                nest.narrow(columns, all.clone());
                Mask::range(&gaps, blocks[masked_cut].clone(), all, may_skip)
            });
            plan.add_stage(member, nest, &locals, |nest| Schedule::new(nest, registers));
            plan.stages[id].unmasked = unmasked;
        }
        plan
    }

    /// A plan whose scratch memory is small and fixed. `cut` is a loop, and the width of its blocks.
    pub fn alone(member: Member<'f>, cut: Option<(LoopId, usize)>, registers: Registers) -> Self {
        let mut plan = Self::default();
        plan.cuts.extend(cut.map(|(index, width)| Cut {
            loops: ti_vec![index],
            extent: member.nest.extent(index),
            width,
        }));
        let (nest, _) = plan.cut(&member);
        plan.add_stage(member, nest, &[], |nest| {
            Schedule::new(nest, registers).without_panels()
        });
        plan
    }

    /// The loops of the next stage in one block, and the start and the extent of each that is cut.
    fn cut(&self, member: &Member<'f>) -> (Nest, Vec<[Quantity; 2]>) {
        let (stage, mut nest) = (self.stages.next_key(), member.nest.clone());
        let block = |cut: &Cut| nest.cut(cut.loops[stage], cut.extent.as_constant(), cut.width);
        let blocks = self.cuts.iter().map(block).collect();
        (nest, blocks)
    }

    fn add_stage(
        &mut self,
        member: Member<'f>,
        mut nest: Nest,
        locals: &[Local<'f>],
        schedule: impl FnOnce(&Nest) -> Schedule,
    ) {
        let ending = self.place_locals(&member, &mut nest, locals);
        let nest = nest.merged();
        let schedule = schedule(&nest);
        let mut panels = Vec::new();
        for &input in &schedule.packed {
            let (slot, sizes) = (self.free.pop(), schedule.panel_sizes(&nest));
            panels.push(self.claim(slot, nest.operands[input].element, sizes));
        }
        let parts = Parts::new(&member, &nest, &schedule).map(|parts| {
            let slot = self.claim(None, Element::F64, parts.sizes(&nest, &schedule));
            (parts, slot)
        });
        self.free.extend(panels.iter().chain(&ending));
        self.stages.push(KernelStage {
            member,
            nest,
            schedule,
            unmasked: None,
            panels,
            parts,
        });
    }

    /// Has the next stage find its local buffers in slots. Returns the slots that it is the last to use.
    fn place_locals(
        &mut self,
        member: &Member<'f>,
        nest: &mut Nest,
        locals: &[Local<'f>],
    ) -> Vec<SlotId> {
        let stage = self.stages.next_key();
        let local = |memref| locals.iter().find(|local| local.memref == memref);
        let mut ending = self.locals.clone();
        ending.retain(|&(memref, _)| local(memref).is_some_and(|local| local.last_user == stage));
        for buffer in &member.buffers {
            let Some(local) = local(buffer.memref) else {
                continue;
            };
            let (sizes, steps) = local.layout(buffer);
            for (operand, access) in member.memref_accesses() {
                if access.value == local.memref {
                    nest.relocate(operand, &steps, &local.widths);
                }
            }
            if self.slot_of(local.memref).is_none() {
                let is_spent = |&(input, _): &_| member.may_overwrite(input, local.memref);
                let reused = match ending.iter().position(is_spent) {
                    Some(position) => Some(ending.remove(position).1),
                    None => self.free.pop(),
                };
                let slot = self.claim(reused, buffer.element, sizes);
                self.locals.push((local.memref, slot));
                if local.last_user == stage {
                    ending.push((local.memref, slot));
                }
            }
        }
        ending.into_iter().map(|(_, slot)| slot).collect()
    }

    /// Makes room for the next stage in `slot`, or else in a new one.
    fn claim(&mut self, slot: Option<SlotId>, element: Element, sizes: Vec<Quantity>) -> SlotId {
        let slot = slot.unwrap_or_else(|| self.slots.push_and_get_key(Vec::new()));
        let stage = self.stages.next_key();
        self.slots[slot].push(Claim {
            stage,
            element,
            sizes,
        });
        slot
    }

    pub fn slot_of(&self, memref: Value<'f>) -> Option<SlotId> {
        let (_, slot) = self.locals.iter().find(|(local, _)| *local == memref)?;
        Some(*slot)
    }

    pub fn first(&self) -> &Member<'f> {
        &self.stages[MemberId::FIRST].member
    }

    pub fn last_op(&self) -> Op<'f> {
        let last = self.stages.last().expect("a group has a member");
        last.member.generic.op
    }

    /// How many pieces the threads share out, in the symbols of the first stage.
    pub fn pieces(&self) -> Quantity {
        match &self.stages.raw[..] {
            [only] if self.cuts.is_empty() => only.schedule.tiles(&only.nest),
            _ => product(self.cuts.iter().map(Cut::blocks)),
        }
    }

    /// Equal for two plans that one kernel serves.
    pub fn key(&self) -> String {
        let mut key = format!("{:?}{}", self.cuts, self.slots.len());
        for stage in &self.stages {
            for buffer in &stage.member.buffers {
                key += &format!("{:?}", self.slot_of(buffer.memref));
            }
            key += &format!("{:?}{:?}{:?}", stage.panels, stage.parts, stage.schedule);
            key += &format!("{:?}", stage.unmasked);
            key += &stage.member.key(&stage.nest);
        }
        key
    }

    /// Tells of the loops of the member with the most work, and how many others there are.
    pub fn profile(&self) -> KernelProfile {
        let nests = self.stages.iter().map(|stage| &stage.member.nest);
        let main = nests.max_by_key(|nest| nest.estimate(&nest.work()) as u64);
        let mut summary = describe(main.unwrap_or(&self.first().nest));
        if self.stages.len() > 1 {
            summary += &format!(", and {} more", self.stages.len() - 1);
        }
        if self.stages.iter().any(|stage| stage.unmasked.is_some()) {
            summary += ", masked";
        }
        KernelProfile::new(summary, self.first().generic.op.location().place())
    }

    /// Erases the ops that the launch stands for.
    pub fn erase(&self, builder: &Builder<'f>) -> Result<()> {
        for stage in &self.stages {
            builder.erase(stage.member.generic.op)?;
        }
        for &(memref, _) in &self.locals {
            erase_allocation(builder, memref)?;
        }
        Ok(())
    }
}

impl Cut {
    pub fn blocks(&self) -> Quantity {
        parts(self.extent.clone(), (self.width as i128).into())
    }
}

/// The extents of its loops, as in `8x? over 64`.
fn describe(nest: &Nest) -> String {
    let show = |index| {
        nest.static_extent(index)
            .map_or("?".into(), |extent| extent.to_string())
    };
    let parallel = nest.active().filter(|&index| nest.is_parallel(index));
    let mut text = Vec::from_iter(parallel.map(show)).join("x");
    if text.is_empty() {
        text += "1";
    }
    let reduced = Vec::from_iter(nest.reductions().map(show));
    if !reduced.is_empty() {
        text += &format!(" over {}", reduced.join("x"));
    }
    text
}
