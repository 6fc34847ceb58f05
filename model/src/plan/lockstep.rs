//! A recurrence over a temporary, such as the state of a scan, looks only a few steps back. If all
//! that reads the temporary runs in the same loop, the earlier steps need not exist.

use super::bind::Planner;
use crate::error::Result;
use crate::formula::*;
use crate::quantity::Quantity;

/// A temporary that is read further back than this is kept whole.
const FARTHEST: i128 = 64;

/// A dimension that has room for only so many steps, and is used round and round.
#[derive(Clone, Copy)]
pub struct Ring {
    pub dimension: usize,
    pub steps: i128,
}

/// Statements that take each step of one loop together.
pub struct Lockstep<'a> {
    direction: Direction,
    members: Vec<Member<'a>>,
    /// The position of the first among the formula's actions.
    first: usize,
}

#[derive(Clone, Copy)]
struct Member<'a> {
    assignment: &'a Assignment,
    /// The dimension of its target that the loop runs along.
    dimension: usize,
}

impl Member<'_> {
    fn index(self) -> IndexId {
        self.assignment.indices[self.dimension]
    }
}

impl<'a> Planner<'a> {
    /// The action at `first` and those after it, if they let a recurrence keep only its latest steps.
    pub fn lockstep(&self, first: usize) -> Option<Lockstep<'a>> {
        let formula = self.formula;
        let Action::Assign(recurrence) = &formula.actions[first] else {
            return None;
        };
        let &(index, direction) = recurrence.order.loops.first()?;
        let dimension = recurrence.indices.iter().position(|&each| each == index)?;
        // Along the last dimension, a step would be one element of each row. Whole rows are faster.
        if dimension + 1 == recurrence.indices.len() {
            return None;
        }
        let last = formula
            .actions
            .iter()
            .rposition(|action| formula.touches(action, recurrence.target))?;
        let mut lockstep = Lockstep {
            direction,
            members: Vec::new(),
            first,
        };
        for action in &formula.actions[first..=last] {
            let Action::Assign(assignment) = action else {
                return None;
            };
            let dimensions = if lockstep.members.is_empty() {
                dimension..dimension + 1
            } else {
                0..assignment.indices.len()
            };
            let mut members = dimensions.map(|dimension| Member {
                assignment,
                dimension,
            });
            let member = members.find(|&member| {
                self.extents_of(member.index()) == self.extents_of(index)
                    && self.can_join(&lockstep, member)
            })?;
            lockstep.members.push(member);
        }
        self.ring(&lockstep, lockstep.members[0])?;
        Some(lockstep)
    }

    fn can_join(&self, lockstep: &Lockstep, new: Member) -> bool {
        let Assignment {
            target,
            indices,
            subscripts,
            ..
        } = new.assignment;
        let is_apart = |old: &Member| {
            old.assignment.target != *target
                && self.formula.reads_of(old.assignment, *target).is_empty()
        };
        let mut writers = lockstep.members.iter().copied().chain([new]);
        self.formula.is_plain(indices, subscripts)
            && matches!(subscripts[new.dimension], Subscript::Affine(_))
            && lockstep.members.iter().all(is_apart)
            && writers.all(|writer| self.farthest_back(lockstep, new, writer).is_some())
    }

    /// The most steps by which `reader` looks back at what `writer` writes, if each read looks back a fixed number.
    fn farthest_back(&self, lockstep: &Lockstep, reader: Member, writer: Member) -> Option<i128> {
        let mut farthest = 0;
        for (_, read) in self
            .formula
            .reads_of(reader.assignment, writer.assignment.target)
        {
            let subscript = &read.subscripts[writer.dimension];
            let lag =
                self.lower(&(Quantity::index(reader.index()) - self.formula.symbolic(subscript)?));
            let lag = lag.as_constant()?
                * if lockstep.direction == Direction::Up {
                    1
                } else {
                    -1
                };
            // A ring has no ends, so a read that must fail beyond one cannot use it.
            let is_checked = read.guard == Guard::Sizes && subscript.node().is_some();
            if is_checked || !(0..=FARTHEST).contains(&lag) {
                return None;
            }
            farthest = farthest.max(lag);
        }
        Some(farthest)
    }

    /// The ring that can stand for the target of `writer`, if nothing outside `lockstep` sees that.
    fn ring(&self, lockstep: &Lockstep, writer: Member) -> Option<Ring> {
        let (formula, Assignment { target, order, .. }) = (self.formula, writer.assignment);
        let inside = lockstep.first..lockstep.first + lockstep.members.len();
        let mut outside = formula
            .actions
            .iter()
            .enumerate()
            .filter(|(position, _)| !inside.contains(position));
        let Tensor { role, contents, .. } = &formula.tensors[*target];
        if role.is_some()
            || *contents != Contents::Ignored
            || outside.any(|(_, action)| formula.touches(action, *target))
        {
            return None;
        }
        let mut steps = 1;
        for &reader in &lockstep.members {
            // A step that is written all at once can take the place of the oldest that it reads.
            let overwrites = reader.assignment.target == *target
                && order.loops.iter().all(|way| way.0 == writer.index());
            steps =
                steps.max(self.farthest_back(lockstep, reader, writer)? + i128::from(!overwrites));
        }
        Some(Ring {
            dimension: writer.dimension,
            steps,
        })
    }

    /// Plans the members, and returns how many there are.
    pub fn in_lockstep(&mut self, lockstep: Lockstep) -> Result<usize> {
        let (formula, outer, members) = (self.formula, self.scope.clone(), &lockstep.members);
        for &member in members {
            let Assignment {
                target, indices, ..
            } = member.assignment;
            if let Some(ring) = self.ring(&lockstep, member) {
                let axis: usize = indices[..ring.dimension]
                    .iter()
                    .map(|&index| self.extents_of(index).len())
                    .sum();
                self.plan.arrays[*target].shape[axis] = ring.steps.into();
                self.rings.insert(*target, ring);
                self.clear(*target);
            }
            // What changes from step to step would be as large as the temporary that is saved.
            let is_written = |(_, read): (_, &Read)| {
                members
                    .iter()
                    .any(|each| each.assignment.target == read.tensor)
            };
            let changes = |node: NodeId| {
                formula.nodes[node].indices.contains(&member.index())
                    || formula.reads(node).any(is_written)
            };
            self.hoist_invariants(member.assignment.value, true, &changes)?;
        }
        let leader = members[0].index();
        self.repeat(&[(leader, lockstep.direction)], &mut |planner| {
            for member in members {
                let step = planner.scope.fixed[&leader].clone();
                planner.scope.fixed.insert(member.index(), step);
                planner.assignment(member.assignment)?;
            }
            Ok(())
        })?;
        self.scope = outer;
        Ok(members.len())
    }
}
