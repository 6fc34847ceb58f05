//! A mask that compares two loop indices, as causal attention's does, rules out a range of columns for
//! a whole block of rows. This finds the members that can skip that range and still give the same.
//!
//! The range that runs always has one ruled-out column of each side. Whatever the skipped ones would
//! have done to a row, such as making it NaN, that column then does.

mod facts;
mod gaps;
mod guard;
mod sides;
mod unknowns;

pub use guard::Guard;

use super::cost::{CommonId, LoopId, MemberId, PerMember};
use super::group::Group;
use super::local::Local;
use super::member::Member;
use facts::Study;
use gaps::{gaps, slope};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::quantity::Operator::{FloorDiv, Max, Min};
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::symbols::Symbols;
use std::collections::BTreeMap;
use unknowns::Unknowns;

/// The two loops, as a mask's gap names them.
const ROW: Variable = Variable::Index(0);
const COLUMN: Variable = Variable::Index(1);

/// The rows in a block of an op that would otherwise have no blocks.
const BLOCK_ROWS: usize = 48;

/// With fewer columns there is too little to skip.
const FEWEST_COLUMNS: f64 = 128.0;

pub struct Mask<'f> {
    pub rows: CommonId,
    pub block_rows: usize,
    /// The loop over the columns of each member that skips some.
    pub skipping: PerMember<Option<LoopId>>,
    /// A point is ruled out if one of these is negative.
    gaps: Vec<Quantity>,
    /// The inputs that must be [moderate](Guard) for any column to be skipped.
    pub guarded: Vec<Value<'f>>,
    unknowns: Unknowns<'f>,
    /// The value of each unknown in the gaps, once they are [computed](Self::compute_unknowns).
    numbers: BTreeMap<Variable, Value<'f>>,
}

impl<'f> Mask<'f> {
    pub fn of(group: &Group<'f>, locals: &[Local<'f>]) -> Option<Self> {
        let (mut masks, unknowns) = (Vec::new(), Unknowns::of(group));
        for (id, member) in group.members.iter_enumerated() {
            for (rows, loops) in group.common.iter_enumerated() {
                let (row, counted) = (loops[id], &member.nest.body.counted);
                let mut columns = counted.clone();
                columns.retain(|&column| column != row && counted.contains(&row));
                columns.sort_by_key(|&column| usize::from(column));
                columns.dedup();
                for column in columns {
                    masks.extend(Self::all_between(
                        group,
                        locals,
                        &unknowns,
                        rows,
                        (id, column),
                    ));
                }
            }
        }
        masks.into_iter().reduce(|mut first, other| {
            if (first.rows, &first.skipping) == (other.rows, &other.skipping) {
                first.gaps.extend(other.gaps);
                first.guarded.extend(other.guarded);
            }
            first
        })
    }

    /// A mask for each comparison of the rows with a loop of one member that lets work be skipped.
    fn all_between(
        group: &Group<'f>,
        locals: &[Local<'f>],
        unknowns: &Unknowns<'f>,
        rows: CommonId,
        (id, column): (MemberId, LoopId),
    ) -> Vec<Self> {
        let width = |common| match &group.blocking {
            Some(blocking) => blocking.widths[common],
            None => (common == rows).then_some(BLOCK_ROWS),
        };
        let (member, mut common) = (&group.members[id], group.common.iter_enumerated());
        let is_cut = common.any(|(common, loops)| loops[id] == column && width(common).is_some());
        let is_long = !is_cut && member.nest.trips(column) >= FEWEST_COLUMNS;
        let (Some(block_rows), true, Some(columns)) =
            (width(rows), is_long, linked(group, id, column))
        else {
            return Vec::new();
        };
        let mask = |gap: Quantity| {
            let mut study = Study::new(group, locals, unknowns, &gap);
            let mut skipping = PerMember::new();
            for (id, member) in group.members.iter_enumerated() {
                let skips = study.skips(member, group.common[rows][id], columns[id])?;
                skipping.push(columns[id].filter(|_| skips));
            }
            skipping.iter().any(Option::is_some).then(|| Self {
                rows,
                block_rows,
                skipping,
                guarded: study.guarded,
                gaps: vec![gap.clone()],
                unknowns: unknowns.clone(),
                numbers: BTreeMap::new(),
            })
        };
        let either_way = |(_, gap): (_, Quantity)| [-gap.clone() - 1.into(), gap];
        let gaps = gaps(member, unknowns, [group.common[rows][id], column]).into_iter();
        gaps.flat_map(either_way).filter_map(mask).collect()
    }

    /// Computes the unknowns of the gaps. Returns `may_skip`, or zero if one of them is huge.
    pub fn compute_unknowns(
        &mut self,
        builder: &Builder<'f>,
        group: &Group<'f>,
        mut may_skip: Value<'f>,
    ) -> Result<Value<'f>> {
        for variable in self.gaps.iter().flat_map(Quantity::variables) {
            if !self.numbers.contains_key(&variable)
                && let Some([number, is_small]) = self.unknowns.compute(builder, group, variable)?
            {
                self.numbers.insert(variable, number);
                may_skip = builder.apply(ScalarOp::AndI, &[may_skip, is_small])?;
            }
        }
        Ok(may_skip)
    }

    /// The gaps, with their unknowns among `symbols`.
    pub fn gaps_in(&self, symbols: &mut Symbols<'f>) -> Vec<Quantity> {
        let mut symbol = |variable| Some(symbols.signed(*self.numbers.get(&variable)?));
        self.gaps
            .iter()
            .map(|gap| gap.substitute(&mut symbol))
            .collect()
    }

    /// The first of `all` the columns that the block of `rows` runs, and how many. It runs them all
    /// unless `may_skip` is one.
    pub fn range(
        gaps: &[Quantity],
        rows: [Quantity; 2],
        all: Quantity,
        may_skip: Quantity,
    ) -> [Quantity; 2] {
        let ([first_row, height], mut start, mut end) = (rows, Quantity::default(), all.clone());
        for gap in gaps {
            let mut best_row = first_row.clone();
            if slope(gap, ROW) > 0 {
                best_row = best_row + height.clone() - 1.into();
            }
            let room = gap
                .at(&[best_row, 0.into()])
                .apply(FloorDiv, slope(gap, COLUMN).abs().into());
            if slope(gap, COLUMN) < 0 {
                end = end.apply(Min, (room + 2.into()).apply(Max, 1.into()));
            } else {
                start = start.apply(Max, (-room - 1.into()).apply(Min, all.clone() - 1.into()));
            }
        }
        let first = start
            .clone()
            .apply(Min, end.clone() - 1.into())
            .apply(Max, 0.into());
        let end = end.apply(Max, start + 1.into()).apply(Min, all.clone());
        let skipped = all.clone() - end + first.clone();
        [first * may_skip.clone(), all - skipped * may_skip]
    }
}

/// The loop of each member that runs along the same dimension of the group's results as `column` of `id`.
fn linked<'f>(
    group: &Group<'f>,
    id: MemberId,
    column: LoopId,
) -> Option<PerMember<Option<LoopId>>> {
    let mut columns: PerMember<_> = group.members.keys().map(|_| None).collect();
    let is_written = |memref: Value<'f>| {
        let writes = |it: &Member<'f>| it.generic.outputs.iter().any(|out| out.value == memref);
        group.members.iter().any(writes)
    };
    let mut pending = vec![(id, column)];
    while let Some((id, column)) = pending.pop() {
        if let Some(known) = columns[id].replace(column) {
            (known == column).then_some(())?;
            continue;
        }
        for (_, access) in group.members[id]
            .memref_accesses()
            .filter(|it| is_written(it.1.value))
        {
            for axis in
                (0..access.subscripts.len()).filter(|&at| column.occurs_in(&access.subscripts[at]))
            {
                for (other, member) in group.members.iter_enumerated() {
                    for theirs in member.accesses.iter().filter(|it| it.value == access.value) {
                        pending.push((other, LoopId::of(&theirs.subscripts[axis])?));
                    }
                }
            }
        }
    }
    Some(columns)
}
