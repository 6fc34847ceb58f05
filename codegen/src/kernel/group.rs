//! Gathers generics that can run block by block: each block of one needs only that block of the others.

use super::cost::{Blocking, CommonLoops, Demands, LoopId, MemberId, PerMember, Registers};
use super::effects::{Effects, may_overlap};
use super::member::{Member, Waiting};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::aliasing::overlap::are_disjoint_slices;
use opsmith_transforms::stock::slices::Slice;
use opsmith_transforms::stock::structured::Access;
use typed_index_collections::ti_vec;

/// How many ops a generic may move past. A limit keeps a long block from taking quadratic time.
pub const FARTHEST: usize = 200;

/// Each new member is compared with all the others.
const MOST_MEMBERS: usize = 32;

/// A result whose elements are each read this often is a table.
const TABLE_READS: f64 = 8.0;

/// A part with shorter rows is copied faster by itself.
const SHORTEST_SHARED_ROW: usize = 16;

pub struct Group<'f> {
    pub members: PerMember<Member<'f>>,
    pub demands: PerMember<Demands>,
    pub common: CommonLoops,
    /// `None` for a single member.
    pub blocking: Option<Blocking>,
    /// Those of all the members.
    effects: Effects<'f>,
}

/// How a member and a newcomer access a memref that they share.
type Link<'a, 'f> = (MemberId, &'a Access<'f>, &'a Access<'f>);

impl<'f> Group<'f> {
    pub fn new(first: Member<'f>, registers: Registers) -> Self {
        let order = first.generic.outputs[0]
            .subscripts
            .iter()
            .filter_map(LoopId::of);
        let parallel = order.filter(|&index| first.nest.is_parallel(index));
        Self {
            common: parallel.map(|index| ti_vec![index]).collect(),
            demands: ti_vec![Demands::of(&first.nest, registers)],
            blocking: None,
            effects: first.effects.clone(),
            members: ti_vec![first],
        }
    }

    /// Takes from `waiting` what can join `first`, and moves them all together.
    pub fn gather(
        builder: &Builder<'f>,
        first: Member<'f>,
        waiting: &mut Waiting<'f>,
        registers: Registers,
    ) -> Result<Self> {
        let mut next = first.generic.op.next();
        let (mut group, mut rivals) = (Self::new(first, registers), Effects::default());
        let (mut passed, mut frees, mut overtaken_frees) = (0, Vec::new(), 0);
        while passed < FARTHEST
            && group.members.len() < MOST_MEMBERS
            && let Some(op) = next
            && let Some(own) = Effects::of(op)
        {
            (next, passed) = (op.next(), passed + 1);
            let conflicts = own.conflicts(&group.effects);
            if op.name() == "memref.dealloc" {
                frees.push(op);
            } else if let Some(newcomer) = waiting.get(&op)
                && group.admit(newcomer, conflicts, &rivals, registers)
                && let Some(newcomer) = waiting.remove(&op)
            {
                group.members.push(newcomer);
                group.effects.add(&own);
                (passed, overtaken_frees) = (0, frees.len());
            } else if conflicts {
                break;
            } else if waiting.contains_key(&op) {
                rivals.add(&own);
            }
        }
        if let Some((last, earlier)) = group.members.split_last() {
            let (before, after) = (
                builder.before(last.generic.op),
                builder.after(last.generic.op),
            );
            for member in earlier {
                before.move_here(member.generic.op)?;
            }
            for &free in &frees[..overtaken_frees] {
                after.move_here(free)?;
            }
        }
        Ok(group)
    }

    /// Makes room for `newcomer`, if that is right and worthwhile. Unless it `depends` on the group, it
    /// could run apart. `rivals` are the effects of the generics that the group has passed.
    fn admit(
        &mut self,
        newcomer: &Member<'f>,
        depends: bool,
        rivals: &Effects<'f>,
        registers: Registers,
    ) -> bool {
        // It goes where it takes the most. Attention's mask or values would otherwise take their
        // readers from the scores.
        let [ours, theirs] = [&self.effects, rivals].map(|each| newcomer.elements_from(each));
        let wins_ties =
            || !newcomer.nest.contracts() && self.demands.iter().any(|each| each.contracts);
        if !(theirs == 0.0 || ours > theirs || ours == theirs && wins_ties()) {
            return false;
        }
        // A table is in the cache anyway, and its blocks would cut the rows of its reader short.
        let points = |member: &Member| member.nest.volume(member.nest.active());
        if (self.members.iter()).all(|member| points(member) * TABLE_READS <= points(newcomer)) {
            return false;
        }
        let Some(common) = self.common_with(newcomer, depends) else {
            return false;
        };
        self.demands.push(Demands::of(&newcomer.nest, registers));
        let blocking = Blocking::new(&self.demands, &common, self.blocking.as_ref(), ours);
        let Some(blocking) = blocking.filter(|it| !self.cuts_into_columns(newcomer, &common, it))
        else {
            self.demands.pop();
            return false;
        };
        (self.common, self.blocking) = (common, Some(blocking));
        true
    }

    /// Whether `newcomer` slides a window down a result of the group, so that blocks could only be strips
    /// of its columns. Memory is read so much faster by rows that two passes take less time.
    fn cuts_into_columns(
        &self,
        newcomer: &Member<'f>,
        common: &CommonLoops,
        blocking: &Blocking,
    ) -> bool {
        let is_cut = |index| {
            let mut cuts = common.iter().zip(&blocking.widths);
            cuts.any(|(loops, width)| width.is_some() && loops.last() == Some(&index))
        };
        let is_window = |subscript: &&Quantity| subscript.indices().len() > 1;
        let mut inputs = newcomer.generic.inputs.iter();
        !self.demands.iter().any(|each| each.contracts)
            && inputs.any(|input| {
                let inner = input.subscripts.iter().skip_while(|it| !is_window(it));
                self.effects.may_write(input.value) && inner.filter_map(LoopId::of).any(is_cut)
            })
    }

    /// The accesses whose blocks must agree. `None` if memory is shared in a way that maps do not show.
    fn links<'a>(&'a self, newcomer: &'a Member<'f>, depends: bool) -> Option<Vec<Link<'a, 'f>>> {
        let is_hidden = |reader: &Member<'f>, writer: &Member<'f>| {
            let mut looked_up = reader.looked_up.iter();
            looked_up.any(|&memref| writer.effects.may_write(memref))
        };
        let mut links = Vec::new();
        for (id, member) in self.members.iter_enumerated() {
            if is_hidden(member, newcomer) || is_hidden(newcomer, member) {
                return None;
            }
            for (ours, old) in member.memref_accesses() {
                for (theirs, new) in newcomer.memref_accesses() {
                    let is_written = member.nest.is_output(ours) || newcomer.nest.is_output(theirs);
                    let is_whole = || member.reads_whole(old) && newcomer.reads_whole(new);
                    if is_written && share_rows(old.value, new.value) {
                        links.push((id, old, new));
                    } else if old.value != new.value {
                        if is_written && may_overlap(old.value, new.value) {
                            return None;
                        }
                    } else if depends && is_written || !depends && is_whole() {
                        links.push((id, old, new));
                    }
                }
            }
        }
        Some(links)
    }

    /// The common loops that remain if `newcomer` joins.
    fn common_with(&self, newcomer: &Member<'f>, depends: bool) -> Option<CommonLoops> {
        let (links, mut common) = (self.links(newcomer, depends)?, CommonLoops::new());
        for loops in &self.common {
            let mut found = links.iter().map(|&(member, old, new)| {
                let is_along = |subscript| LoopId::of(subscript) == Some(loops[member]);
                let axis = old.subscripts.iter().position(is_along)?;
                let is_shared = old.value == new.value || axis + 1 < old.subscripts.len();
                LoopId::of(&new.subscripts[axis]).filter(|_| is_shared)
            });
            if let Some(Some(index)) = found.next()
                && newcomer.nest.is_parallel(index)
                && found.all(|other| other == Some(index))
            {
                if common.iter().any(|other| other.last() == Some(&index)) {
                    return None;
                }
                common.push(loops.iter().copied().chain([index]).collect());
            }
        }
        (!common.is_empty() && (depends || common.len() == self.common.len())).then_some(common)
    }
}

/// Whether they are parts of one concatenation along its rows. Threads that took one part at a time
/// would pass the same cache lines back and forth.
fn share_rows<'f>(left: Value<'f>, right: Value<'f>) -> bool {
    let shapes = [left, right].map(Value::shape);
    let [Some((ours, rows)), Some((theirs, other_rows))] =
        shapes.each_ref().map(|it| it.split_last())
    else {
        return false;
    };
    let starts = [left, right].map(|view| Slice::read(view.definition()?)?.offsets.last().copied());
    rows == other_rows
        && !rows.contains(&None)
        && *ours.min(theirs) >= Some(SHORTEST_SHARED_ROW)
        && starts[0] != starts[1]
        && are_disjoint_slices(left, right)
}
