//! A *share* is what one point of a generic adds to the gradient of one read. The body is differentiated once, in a draft,
//! and each read gets a generic with the ops that its share needs. If that would repeat too many, reads get one together.

use super::reads::{accumulate, accumulate_turned, spread_sum};
use super::reverse::Reverse;
use super::statement::Statement;
use super::values::{look_up, zeros, zeros_like};
use super::windows::{self, Gather};
use crate::stock::structured::{Access, Generic};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::AddF;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// How many times over the generics of single reads may hold the draft's ops.
const MOST_COPIES: usize = 8;

/// A read, and its share in the draft.
pub type Share<'f> = (Access<'f>, Value<'f>);

pub struct Draft<'a, 'f> {
    /// The op of the forward pass.
    generic: &'a Generic<'f>,
    statement: &'a Statement<'f>,
    /// The element of each input of the statement.
    elements: Vec<Value<'f>>,
    /// The place of each element, and of each op of the body.
    inputs: FxHashMap<Value<'f>, usize>,
    ops: FxHashMap<Op<'f>, usize>,
}

/// What some shares need of the draft.
struct Part<'f> {
    statement: Statement<'f>,
    elements: Vec<Value<'f>>,
    ops: Vec<Op<'f>>,
}

impl<'f> Part<'f> {
    fn copy(&self, builder: &Builder<'f>, elements: &[Value<'f>]) -> Result<Mapping<'f>> {
        let mut mapping = (self.elements.iter().copied().zip(elements.iter().copied())).collect();
        for &op in &self.ops {
            builder.copy(op, &mut mapping)?;
        }
        Ok(mapping)
    }
}

fn size(ops: &[Op]) -> usize {
    ops.iter().map(|op| op.walk().len()).sum()
}

impl<'a, 'f> Draft<'a, 'f> {
    /// `draft` has the inputs of `statement`.
    pub fn new(
        generic: &'a Generic<'f>,
        statement: &'a Statement<'f>,
        draft: &Generic<'f>,
    ) -> Self {
        Self {
            generic,
            statement,
            elements: draft.body.arguments().collect(),
            inputs: draft.body.arguments().zip(0..).collect(),
            ops: draft.body.ops().zip(0..).collect(),
        }
    }

    /// Adds each of `shares` to the gradient of its read.
    pub fn give(
        &self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        shares: &[Share<'f>],
    ) -> Result<()> {
        let Some(parts) = self.single_parts(shares) else {
            return self.give_together(outer, builder, shares);
        };
        let is_harmless = windows::is_harmless(self.generic);
        for ((read, share), part) in shares.iter().zip(parts) {
            let share = |inside: &Builder<'f>, elements: &[Value<'f>]| {
                Ok(look_up(&part.copy(inside, elements)?, *share))
            };
            let restated = match is_harmless {
                true => windows::gather(outer, builder, self.generic, &part.statement, read)?,
                false => None,
            };
            let Gather {
                statement,
                read,
                channels,
            } = restated.unwrap_or_else(|| Gather {
                statement: part.statement.clone(),
                read: read.clone(),
                channels: None,
            });
            let old = outer.take(builder, read.value)?;
            let new = match channels {
                Some(axis) => accumulate_turned(builder, &statement, (&read, axis), old, &share)?,
                None => accumulate(builder, &statement, &read, old, &share)?,
            };
            outer.add(builder, read.value, new)?;
        }
        Ok(())
    }

    /// The part of each share, unless they are too large in all.
    fn single_parts(&self, shares: &[Share<'f>]) -> Option<Vec<Part<'f>>> {
        let whole = size(&self.part(shares).ops);
        let (mut room, mut parts) = (MOST_COPIES * whole, Vec::new());
        for share in shares {
            let part = self.part(std::slice::from_ref(share));
            room = room.checked_sub(size(&part.ops))?;
            parts.push(part);
        }
        Some(parts)
    }

    fn part(&self, shares: &[Share<'f>]) -> Part<'f> {
        let mut pending = Vec::from_iter(shares.iter().map(|(_, share)| *share));
        let (mut inputs, mut ops) = (BTreeSet::new(), BTreeMap::new());
        while let Some(value) = pending.pop() {
            inputs.extend(self.inputs.get(&value).copied());
            if let Some((&op, &place)) = value
                .definition()
                .and_then(|op| self.ops.get_key_value(&op))
                && ops.insert(place, op).is_none()
            {
                pending.extend(op.used_values());
            }
        }
        let accesses = inputs
            .iter()
            .map(|&input| self.statement.inputs[input].clone());
        Part {
            statement: Statement::new(self.statement.extents.clone(), accesses),
            elements: inputs.iter().map(|&input| self.elements[input]).collect(),
            ops: ops.into_values().collect(),
        }
    }

    /// The loops that `read` moves with. `None` for a window in a reduction, which has more points than elements.
    fn loops(&self, read: &Access<'f>) -> Option<BTreeSet<usize>> {
        let each = Vec::from_iter(read.subscripts.iter().map(Quantity::indices));
        let has_window = each.iter().any(|loops| loops.len() > 1);
        (!has_window || !self.generic.reduces.contains(&true))
            .then(|| each.into_iter().flatten().collect())
    }

    /// The reads that move with the same loops get one generic, which sums each share over the other loops.
    fn give_together(
        &self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        shares: &[Share<'f>],
    ) -> Result<()> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for share in shares {
            groups
                .entry(self.loops(&share.0))
                .or_default()
                .push(share.clone());
        }
        for (loops, shares) in groups {
            match loops {
                Some(loops) => self.give_by_loops(outer, builder, &loops, &shares)?,
                None => self.give_to_windows(outer, builder, &shares)?,
            }
        }
        Ok(())
    }

    fn give_by_loops(
        &self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        loops: &BTreeSet<usize>,
        shares: &[Share<'f>],
    ) -> Result<()> {
        let all = &self.statement.extents;
        let sizes = Vec::from_iter(loops.iter().map(|&index| all[index]));
        let (mut seen, mut totals) = (FxHashSet::default(), Vec::new());
        for &(_, share) in shares.iter().filter(|(_, share)| seen.insert(*share)) {
            let total = Access {
                value: zeros(builder, share.type_ref(), &sizes)?,
                subscripts: loops.iter().copied().map(Quantity::index).collect(),
            };
            totals.push((total, share));
        }
        let sums = self.sum(builder, &totals)?;
        let sums: FxHashMap<_, _> = totals.iter().map(|it| it.1).zip(sums).collect();
        for (read, share) in shares {
            let old = outer.take(builder, read.value)?;
            let new = spread_sum(builder, all, sums[share].clone(), read, old)?;
            outer.add(builder, read.value, new)?;
        }
        Ok(())
    }

    fn give_to_windows(
        &self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        shares: &[Share<'f>],
    ) -> Result<()> {
        let mut totals = shares.to_vec();
        for (total, _) in &mut totals {
            total.value = zeros_like(builder, total.value)?;
        }
        for ((read, _), sum) in shares.iter().zip(self.sum(builder, &totals)?) {
            outer.add(builder, read.value, sum.value)?;
        }
        Ok(())
    }

    /// Adds each share to its tensor, in one generic.
    fn sum(&self, builder: &Builder<'f>, totals: &[Share<'f>]) -> Result<Vec<Access<'f>>> {
        let (part, mut outputs) = (
            self.part(totals),
            Vec::from_iter(totals.iter().map(|it| it.0.clone())),
        );
        let results = part
            .statement
            .build_all(builder, &outputs, |inside, elements, old| {
                let mapping = part.copy(inside, elements)?;
                let add = |(&old, (_, share)): (_, &Share<'f>)| {
                    inside.apply(AddF, &[old, look_up(&mapping, *share)])
                };
                old.iter().zip(totals).map(add).collect()
            })?;
        for (output, result) in outputs.iter_mut().zip(results) {
            output.value = result;
        }
        Ok(outputs)
    }
}
