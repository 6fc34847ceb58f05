//! The part of a body that some loops decide alone, and the tables that can stand for it.

use crate::scalars::linear::is_word;
use crate::split::points::{has_points, only_if};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::{AddI, IndexCast, Select, SubI};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::ops::erase_dead;
use opsmith_transforms::stock::structured::{
    Access, Generic, extent, is_arithmetic, keeps_extents,
};
use rustc_hash::FxHashMap;

/// What a value of the body changes with, as seen from the loops of a line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Never,
    /// It counts up with the loop, which costs a kernel nothing.
    Counting,
    /// It is an element of an input that has only this loop.
    Loaded,
    Computed,
    /// With other loops too, or with memory.
    Otherwise,
}

/// One loop, or several that are to run as one.
pub struct Line<'f> {
    loops: Vec<usize>,
    /// Each loop in terms of those that fill the tables.
    place: Vec<Quantity>,
    changes: FxHashMap<Value<'f>, Change>,
    /// Its ops in order, each with what it changes with.
    ops: Vec<(Op<'f>, Change)>,
}

impl<'f> Line<'f> {
    pub fn of(generic: &Generic<'f>, own: &[usize]) -> Self {
        let mut place = vec![Quantity::default(); generic.reduces.len()];
        for (axis, &index) in own.iter().enumerate() {
            place[index] = Quantity::index(axis);
        }
        let mut line = Self {
            loops: own.to_vec(),
            place,
            changes: FxHashMap::default(),
            ops: Vec::new(),
        };
        for (argument, access) in generic.body.arguments().zip(generic.accesses()) {
            let mut loops = Vec::from_iter(access.subscripts.iter().flat_map(Quantity::indices));
            loops.retain(|&each| generic.static_extent(each) != Some(1));
            let change = match loops[..] {
                _ if generic.outputs.iter().any(|it| it.value == access.value) => Change::Otherwise,
                [] => Change::Never,
                _ if loops.iter().all(|index| own.contains(index))
                    && keeps_extents(&access.at(&line.place), access) =>
                {
                    line.if_single(Change::Loaded)
                }
                _ => Change::Otherwise,
            };
            line.changes.insert(argument, change);
        }
        for op in generic.scalar_ops() {
            let change = line.change_of(op);
            line.changes.extend(op.results().map(|it| (it, change)));
            if change < Change::Otherwise {
                line.ops.push((op, change));
            }
        }
        line
    }

    /// Loops run as one only if all that changes with them comes from tables.
    fn if_single(&self, change: Change) -> Change {
        if self.loops.len() == 1 {
            change
        } else {
            Change::Computed
        }
    }

    pub fn change(&self, value: Value<'f>) -> Change {
        *self.changes.get(&value).unwrap_or(&Change::Never)
    }

    fn change_of(&self, op: Op<'f>) -> Change {
        if let Some(index) = op.loop_index() {
            return if self.loops.contains(&index) {
                self.if_single(Change::Counting)
            } else {
                Change::Otherwise
            };
        }
        let is_plain = |inner: Op| {
            is_arithmetic(inner) && inner.loop_index().is_none()
                || matches!(
                    inner.name(),
                    "cf.assert" | "scf.if" | "scf.yield" | "memref.dim"
                )
        };
        if !op.walk().into_iter().all(is_plain) {
            return Change::Otherwise;
        }
        let used = Vec::from_iter(op.used_values().into_iter().map(|it| self.change(it)));
        match (op.scalar(), &used[..]) {
            (Some(AddI), [Change::Never, Change::Counting])
            | (Some(AddI | SubI), [Change::Counting, Change::Never]) => Change::Counting,
            (Some(IndexCast), [Change::Counting]) if op.results().all(is_word) => Change::Counting,
            _ => match used.into_iter().max().unwrap_or(Change::Never) {
                Change::Counting | Change::Loaded => Change::Computed,
                other => other,
            },
        }
    }

    /// The computed values that the rest of the body uses.
    pub fn kept(&self, generic: &Generic<'f>) -> Vec<Value<'f>> {
        let mut kept = Vec::new();
        let is_other = |&op: &Op<'f>| self.ops.iter().all(|&(own, _)| own != op);
        for value in generic
            .body
            .ops()
            .filter(is_other)
            .flat_map(Op::used_values)
        {
            if self.change(value) == Change::Computed && !kept.contains(&value) {
                kept.push(value);
            }
        }
        kept
    }

    /// Replaces `generic` with one that reads `kept` from tables.
    pub fn tabulate(
        &self,
        builder: &Builder<'f>,
        generic: &Generic<'f>,
        kept: &[Value<'f>],
    ) -> Result<Generic<'f>> {
        // An op that has no points must not fail, nor ask for memory.
        let others = (0..generic.reduces.len()).filter(|index| !self.loops.contains(index));
        let runs = has_points(builder, generic, others)?;
        let mut sizes = Vec::new();
        for &index in &self.loops {
            sizes.push(match (extent(builder, generic, index)?, runs) {
                (Size::Dynamic(size), Some(runs)) => {
                    Size::Dynamic(builder.apply(Select, &[runs, size, builder.index(0)?])?)
                }
                (size, _) => size,
            });
        }
        let mut tables = Vec::new();
        for &value in kept {
            tables.push(builder.allocate(Container::MemRef, table_element(value), &sizes)?);
        }
        only_if(builder, runs, |builder| {
            self.fill(builder, generic, kept, &tables)
        })?;
        let rest = self.rest(builder, generic, kept, &tables)?;
        builder.erase(generic.op)?;
        erase_dead(builder, rest.body)?;
        Ok(rest)
    }

    /// Builds the generic that fills `tables`, and makes the line's checks.
    fn fill(
        &self,
        builder: &Builder<'f>,
        generic: &Generic<'f>,
        kept: &[Value<'f>],
        tables: &[Value<'f>],
    ) -> Result<()> {
        let place = &self.place;
        let mut own = Vec::from_iter(generic.body.arguments().zip(&generic.inputs));
        own.retain(|&(argument, _)| self.change(argument) < Change::Otherwise);
        let inputs = Vec::from_iter(own.iter().map(|(_, input)| input.at(place)));
        let outputs = Vec::from_iter(tables.iter().copied().map(Access::whole));
        let reduces = vec![false; self.loops.len()];
        Generic::build(builder, &reduces, &inputs, &outputs, |inside, arguments| {
            let old = own.iter().map(|&(argument, _)| argument);
            let mut mapping: Mapping = old.zip(arguments.iter().copied()).collect();
            for &(op, _) in &self.ops {
                if let Some(index) = op.loop_index() {
                    let index = inside.quantity(&place[index], |it| inside.loop_index(it))?;
                    mapping.insert(op.result()?, index);
                } else {
                    inside.copy(op, &mut mapping)?;
                }
            }
            let store = |value: &Value<'f>| match table_element(*value) {
                element if Some(element) == value.type_ref().element() => Ok(mapping[value]),
                element => inside.index_cast(mapping[value], element),
            };
            kept.iter().map(store).collect()
        })?;
        Ok(())
    }

    /// Builds `generic` without what the line computes.
    fn rest(
        &self,
        builder: &Builder<'f>,
        generic: &Generic<'f>,
        kept: &[Value<'f>],
        tables: &[Value<'f>],
    ) -> Result<Generic<'f>> {
        let along = Vec::from_iter(self.loops.iter().copied().map(Quantity::index));
        let tables = tables.iter().map(|&table| Access::whole(table).at(&along));
        let mut left = Vec::from_iter(generic.body.arguments().zip(&generic.inputs));
        left.retain(|&(argument, _)| self.change(argument) != Change::Computed);
        let inputs = Vec::from_iter(left.iter().map(|&(_, input)| input.clone()).chain(tables));
        let (reduces, outputs) = (&generic.reduces, &generic.outputs);
        Generic::build(builder, reduces, &inputs, outputs, |inside, arguments| {
            let (elements, later) = arguments.split_at(left.len());
            let (entries, accumulators) = later.split_at(kept.len());
            let own = elements.iter().chain(accumulators).copied();
            let old = left.iter().map(|&(argument, _)| argument);
            let mut mapping: Mapping = old.chain(generic.accumulators()).zip(own).collect();
            for (&value, &(mut entry)) in kept.iter().zip(entries) {
                if entry.type_ref() != value.type_ref() {
                    entry = inside.index_cast(entry, Element::Index)?;
                }
                mapping.insert(value, entry);
            }
            for op in generic.scalar_ops() {
                if !self.ops.contains(&(op, Change::Computed)) {
                    inside.copy(op, &mut mapping)?;
                }
            }
            let copy = |value: &Value<'f>| *mapping.get(value).unwrap_or(value);
            Ok(generic.yields().iter().map(copy).collect())
        })
    }
}

/// A position that is only read at is in range, and so may take half the bytes.
fn table_element<'f>(value: Value<'f>) -> Element {
    let is_small = |(user, position): (Op, usize)| {
        let size = || user.operands()[0].shape()[position - 1];
        user.name() == "memref.load" && size().is_some_and(|size| size <= i32::MAX as usize)
    };
    let checks = |user: Op<'f>| {
        let is_assertion = |assertion: Op| assertion.name() == "cf.assert";
        let is_beside = |op: Op<'f>| op.block() == value.block();
        user.result()
            .is_ok_and(|it| it.all_users(|op| is_assertion(op) && is_beside(op)))
            && user.operand(1).is_some_and(|it| it.as_integer().is_some())
    };
    let mut uses = value.uses();
    uses.retain(|&(user, _)| !checks(user));
    match value.type_ref().element() {
        Some(Element::Index) if uses.into_iter().all(is_small) => Element::I32,
        element => element.unwrap_or(Element::Index),
    }
}
