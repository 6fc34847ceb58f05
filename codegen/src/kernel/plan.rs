//! A group as stages of one kernel: each cut to a block and scheduled, with its scratch memory.

use super::group::{Group, Member, static_extent};
use super::local::{Local, erase_allocation};
use super::nest::Nest;
use super::partial::Parts;
use super::schedule::Schedule;
use crate::{KernelProfile, Target};
use opsmith_builder::model::Element;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::symbols::{parts, product};
use std::fmt::Write;

pub struct Stage<'f> {
    /// Its loops are those of one block. After its own symbols come two for each cut loop: where the
    /// block starts, and its extent.
    pub nest: Nest<'f>,
    pub schedule: Schedule,
    /// The arithmetic and the cost of all its blocks together.
    pub operations: Quantity,
    pub work: Quantity,
    /// One unless it has nothing to write, and then zero.
    pub runs: Quantity,
    /// The slot of each packed input.
    pub panels: Vec<usize>,
    /// How a long sum is cut, and the slot of its totals.
    pub parts: Option<(Parts, usize)>,
}

/// A common loop that is cut into blocks. Its extent is in the symbols of the first stage.
#[derive(Debug)]
pub struct Cut {
    pub extent: Quantity,
    pub width: usize,
}

/// What some stage keeps in a slot: the bytes of an element, and sizes in that stage's symbols.
pub type Claim = (usize, usize, Vec<Quantity>);

pub struct Plan<'f> {
    pub stages: Vec<Stage<'f>>,
    pub cuts: Vec<Cut>,
    /// The parts of a thread's scratch memory. Each is as large as its largest claim.
    pub slots: Vec<Vec<Claim>>,
    /// The buffers that only the stages use, each with the slot that holds a block of it.
    pub locals: Vec<(Value<'f>, usize)>,
    summary: String,
}

impl<'f> Plan<'f> {
    pub fn new(group: Group<'f>, target: &Target) -> Self {
        let widths = group
            .blocking
            .as_ref()
            .map_or(&[][..], |blocking| &blocking.widths);
        let cut: Vec<_> = group
            .common
            .iter()
            .zip(widths)
            .filter_map(|(indices, width)| Some((indices, (*width)?)))
            .collect();
        let extent = |indices: &[usize]| {
            let first = &group.members[0].nest.loops[indices[0]].extent;
            static_extent(&group.members, indices).map_or_else(|| first.clone(), Quantity::from)
        };
        let mut plan = Self {
            stages: Vec::new(),
            cuts: cut
                .iter()
                .map(|&(indices, width)| Cut {
                    extent: extent(indices),
                    width,
                })
                .collect(),
            slots: Vec::new(),
            locals: Vec::new(),
            summary: summary(&group.members),
        };
        let locals = Local::all(&group);
        let mut free = Vec::new();
        for (place, Member { nest: whole, .. }) in group.members.iter().enumerate() {
            let mut nest = whole.clone();
            for ((indices, _), cut) in cut.iter().zip(&plan.cuts) {
                nest.cut(indices[place], cut.extent.as_constant(), cut.width);
            }
            let is_last_use = |memref| {
                group.members[place + 1..]
                    .iter()
                    .all(|later| later.nest.buffer(memref).is_none())
            };
            let mut ending: Vec<_> = plan
                .locals
                .iter()
                .copied()
                .filter(|&(memref, _)| whole.buffer(memref).is_some() && is_last_use(memref))
                .collect();
            for (buffer, local) in whole.buffers.iter().filter_map(|buffer| {
                Some((
                    buffer,
                    locals.iter().find(|local| local.memref == buffer.memref)?,
                ))
            }) {
                let (sizes, steps) = local.layout(buffer);
                nest.relocate(buffer.memref, &steps, |axis| local.widths[axis].is_some());
                if plan.slot_of(buffer.memref).is_none() {
                    let overwritten = ending
                        .iter()
                        .position(|&(input, _)| whole.may_overwrite(input, buffer.memref));
                    let slot = plan.claim(
                        overwritten
                            .map(|position| ending.remove(position).1)
                            .or_else(|| free.pop()),
                        (place, buffer.element.bytes(), sizes),
                    );
                    plan.locals.push((buffer.memref, slot));
                    ending.extend(is_last_use(buffer.memref).then_some((buffer.memref, slot)));
                }
            }
            let nest = nest.merged();
            let schedule = Schedule::new(&nest, target);
            let panels: Vec<_> = schedule
                .packed
                .iter()
                .map(|&input| {
                    plan.claim(
                        free.pop(),
                        (
                            place,
                            nest.operands[input].element.bytes(),
                            schedule.panel_sizes(&nest),
                        ),
                    )
                })
                .collect();
            let parts = Parts::new(&nest, &schedule).map(|parts| {
                let claim = (place, Element::F64.bytes(), parts.sizes(&nest, &schedule));
                (parts, plan.claim(None, claim))
            });
            free.extend(
                panels
                    .iter()
                    .copied()
                    .chain(ending.into_iter().map(|(_, slot)| slot)),
            );
            plan.stages.push(Stage {
                operations: whole.operations(),
                work: whole.work(),
                runs: whole.runs(),
                nest,
                schedule,
                panels,
                parts,
            });
        }
        plan
    }

    fn claim(&mut self, slot: Option<usize>, claim: Claim) -> usize {
        let slot = slot.unwrap_or(self.slots.len());
        self.slots
            .resize(self.slots.len().max(slot + 1), Vec::new());
        self.slots[slot].push(claim);
        slot
    }

    pub fn slot_of(&self, memref: Value<'f>) -> Option<usize> {
        self.locals
            .iter()
            .find(|(local, _)| *local == memref)
            .map(|&(_, slot)| slot)
    }

    pub fn last_op(&self) -> Op<'f> {
        self.stages[self.stages.len() - 1].nest.generic.op
    }

    /// How many pieces the threads share out, in the symbols of the first stage.
    pub fn pieces(&self) -> Quantity {
        match &self.stages[..] {
            [only] => only.schedule.tiles(&only.nest),
            _ => product(self.cuts.iter().map(Cut::blocks)),
        }
    }

    /// Equal for two plans that one kernel serves.
    pub fn key(&self) -> String {
        let mut key = format!("{:?}{}", self.cuts, self.slots.len());
        for Stage {
            nest,
            schedule,
            panels,
            parts,
            ..
        } in &self.stages
        {
            let slots: Vec<_> = nest
                .buffers
                .iter()
                .map(|buffer| self.slot_of(buffer.memref))
                .collect();
            write!(
                key,
                "{slots:?}{panels:?}{parts:?}{schedule:?}{}",
                nest.key()
            )
            .ok();
        }
        key
    }

    pub fn profile(&self) -> KernelProfile {
        KernelProfile::new(
            self.summary.clone(),
            self.stages[0].nest.generic.op.location().place(),
        )
    }

    /// Erases the ops that the launch stands for.
    pub fn erase(&self, builder: &Builder<'f>) -> Result<()> {
        self.stages
            .iter()
            .try_for_each(|stage| builder.erase(stage.nest.generic.op))?;
        self.locals
            .iter()
            .try_for_each(|&(memref, _)| erase_allocation(builder, memref))
    }
}

impl Cut {
    pub fn blocks(&self) -> Quantity {
        parts(self.extent.clone(), (self.width as i128).into())
    }
}

/// The loops of the member with the most work, and how many others there are.
fn summary(members: &[Member]) -> String {
    let work = |nest: &&Nest| nest.estimate(&nest.work()) as u64;
    let main = members
        .iter()
        .map(|member| &member.nest)
        .max_by_key(work)
        .unwrap_or(&members[0].nest);
    let sizes = |reduces| {
        let extents = main
            .active()
            .map(|index| &main.loops[index])
            .filter(|each| each.reduces == reduces);
        extents
            .map(|each| {
                each.extent
                    .as_constant()
                    .map_or("?".into(), |extent| extent.to_string())
            })
            .collect::<Vec<_>>()
            .join("x")
    };
    let mut summary = Some(sizes(false))
        .filter(|sizes| !sizes.is_empty())
        .unwrap_or("1".into());
    if !sizes(true).is_empty() {
        write!(summary, " over {}", sizes(true)).ok();
    }
    if members.len() > 1 {
        write!(summary, ", and {} more", members.len() - 1).ok();
    }
    summary
}
