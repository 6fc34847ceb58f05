//! Gathers nests that can run block by block: each block of one needs only that block of the others.

use super::Nests;
use super::blocking::{Blocking, Demands};
use super::effects::{Effects, may_overlap};
use super::nest::Nest;
use crate::Target;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::structured::Access;

/// How many ops a generic may move past. A limit keeps a long block from taking quadratic time.
pub const FARTHEST: usize = 200;

/// Each new member is compared with all the others.
const MOST_MEMBERS: usize = 32;

/// Each has much code of its own. The short groups of a long chain are alike, and share a kernel.
const MOST_CONTRACTIONS: usize = 4;

pub struct Member<'f> {
    pub nest: Nest<'f>,
    pub demands: Demands,
}

/// The extent of a common loop, whose index in each member is in `indices`, if any has it static.
pub fn static_extent(members: &[Member], indices: &[usize]) -> Option<i128> {
    members
        .iter()
        .zip(indices)
        .find_map(|(member, &index)| member.nest.loops[index].extent.as_constant())
}

pub struct Group<'f> {
    pub members: Vec<Member<'f>>,
    /// The parallel loops that all have, outermost first: for each, its index in every member.
    pub common: Vec<Vec<usize>>,
    /// `None` for a single nest.
    pub blocking: Option<Blocking>,
}

impl<'f> Group<'f> {
    /// Takes from `nests` what can join `first`, and moves them all together.
    pub fn gather(
        builder: &Builder<'f>,
        first: Nest<'f>,
        nests: &mut Nests<'f>,
        target: &Target,
    ) -> Result<Self> {
        let order = first.generic.outputs[0]
            .subscripts
            .iter()
            .filter_map(|subscript| subscript.as_index());
        let common = order
            .filter(|&index| first.is_parallel(index))
            .map(|index| vec![index])
            .collect();
        let (mut effects, mut next) = (first.effects.clone(), first.generic.op.next());
        let members = vec![Member {
            demands: Demands::of(&first, target),
            nest: first,
        }];
        let mut group = Self {
            members,
            common,
            blocking: None,
        };
        let mut rivals = Effects::default();
        let (mut passed, mut frees, mut overtaken_frees) = (0, Vec::new(), 0);
        while let Some(op) =
            next.filter(|_| passed < FARTHEST && group.members.len() < MOST_MEMBERS)
        {
            (next, passed) = (op.next(), passed + 1);
            let Some(own) = Effects::of(op) else {
                break;
            };
            let conflicts = own.conflicts(&effects);
            if op.name() == "memref.dealloc" {
                frees.push(op);
            } else if nests.get(&op).is_some_and(|nest| {
                group.suits(nest, &effects, &rivals) && group.admit(nest, conflicts, target)
            }) {
                nests.remove(&op);
                effects.add(&own);
                (passed, overtaken_frees) = (0, frees.len());
            } else if conflicts {
                break;
            } else if nests.contains_key(&op) {
                rivals.add(&own);
            }
        }
        if let [earlier @ .., last] = &group.members[..] {
            let (before, after) = (
                builder.before(last.nest.generic.op),
                builder.after(last.nest.generic.op),
            );
            earlier
                .iter()
                .try_for_each(|member| before.move_here(member.nest.generic.op))?;
            frees[..overtaken_frees]
                .iter()
                .try_for_each(|&free| after.move_here(free))?;
        }
        Ok(group)
    }

    /// Whether `nest` takes more from this group, with the effects `own`, than from nests that it has passed.
    /// Attention's mask or values would otherwise take their readers from the scores.
    fn suits(&self, nest: &Nest<'f>, own: &Effects<'f>, rivals: &Effects<'f>) -> bool {
        let (ours, theirs) = (nest.elements_from(own), nest.elements_from(rivals));
        let wins_ties =
            || !nest.contracts() && self.members.iter().any(|member| member.demands.contracts);
        theirs == 0.0 || ours > theirs || ours == theirs && wins_ties()
    }

    /// Adds `nest`, if that is right and worthwhile. Unless it `depends` on the group, it could run apart.
    fn admit(&mut self, nest: &Nest<'f>, depends: bool, target: &Target) -> bool {
        let contractions = self
            .members
            .iter()
            .filter(|member| member.demands.contracts);
        let has_room = !nest.contracts() || contractions.count() < MOST_CONTRACTIONS;
        let Some(common) = self.common_with(nest, depends).filter(|_| has_room) else {
            return false;
        };
        let demands = Demands::of(nest, target);
        self.members.push(Member {
            nest: nest.clone(),
            demands,
        });
        let Some(blocking) = Blocking::new(&self.members, &common, self.blocking.as_ref(), depends)
        else {
            self.members.pop();
            return false;
        };
        (self.common, self.blocking) = (common, Some(blocking));
        true
    }

    /// The common loops that remain if `nest` joins.
    fn common_with(&self, nest: &Nest<'f>, depends: bool) -> Option<Vec<Vec<usize>>> {
        let mut links: Vec<(usize, &Access, &Access)> = Vec::new();
        for (position, Member { nest: member, .. }) in self.members.iter().enumerate() {
            let is_hidden = |reader: &Nest<'f>, writer: &Nest<'f>| {
                reader
                    .looked_up
                    .iter()
                    .any(|&memref| writer.effects.may_write(memref))
            };
            if is_hidden(member, nest) || is_hidden(nest, member) {
                return None;
            }
            for (old, is_written) in member.memref_accesses() {
                for (new, writes) in nest.memref_accesses() {
                    let is_shared = old.value == new.value;
                    if (is_written || writes) && !is_shared && may_overlap(old.value, new.value) {
                        return None;
                    }
                    let is_whole = || member.reads_whole(old) && nest.reads_whole(new);
                    links.extend(
                        (is_shared
                            && if depends {
                                is_written || writes
                            } else {
                                is_whole()
                            })
                        .then_some((position, old, new)),
                    );
                }
            }
        }
        let continued = |indices: &Vec<usize>| {
            let mut found = links.iter().map(|(member, old, new)| {
                let axis = old
                    .subscripts
                    .iter()
                    .position(|subscript| subscript.as_index() == Some(indices[*member]))?;
                new.subscripts[axis].as_index()
            });
            let index = found.next()??;
            (nest.is_parallel(index) && found.all(|other| other == Some(index)))
                .then(|| [&indices[..], &[index]].concat())
        };
        let common: Vec<_> = self.common.iter().filter_map(continued).collect();
        let is_distinct = (0..common.len()).all(|end| {
            common[..end]
                .iter()
                .all(|other| other.last() != common[end].last())
        });
        (is_distinct && !common.is_empty() && (depends || common.len() == self.common.len()))
            .then_some(common)
    }
}
