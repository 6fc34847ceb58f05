//! The position that a resize or a pad reads at often depends on one loop alone, yet each row would
//! compute and check it again. This does that once, into a table that the op then reads.

use super::folds::Folds;
use super::is_parallel;
use super::points::{extent, has_points, only_if};
use super::sizes::Sizes;
use crate::kernel::has_kernel;
use crate::scalars::linear::is_word;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::{AddI, IndexCast, Select, SubI};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::structured::{Access, Generic, is_arithmetic, keeps_extents};
use rustc_hash::FxHashMap;

/// A table is worth its launch if it is read this many times.
const FEWEST_READS: usize = 8;

/// How many of the innermost loops may get tables. The lanes run along one of those.
const MOST_LOOPS: usize = 2;

/// What a value of the body changes with, as seen from one loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Never,
    /// It counts up with the loop, which costs a kernel nothing.
    Counting,
    /// It is an element of an input that has only this loop.
    Loaded,
    Computed,
    /// With other loops too, or with memory.
    Otherwise,
}

/// The part of a body that one loop decides.
struct Line<'f> {
    index: usize,
    /// Each loop in terms of the one loop that fills the tables.
    place: Vec<Quantity>,
    changes: FxHashMap<Value<'f>, Change>,
    /// Its ops in order, each with what it changes with.
    ops: Vec<(Op<'f>, Change)>,
}

pub fn tabulate<'f>(module: &Builder<'f>, mut generic: Generic<'f>) -> Result<()> {
    let looks_up = generic.body.walk().any(|op| op.name() == "memref.load");
    if !looks_up || !has_kernel(&module.at(generic.op), &generic)? {
        return Ok(());
    }
    if let Some(mut sizes) = Sizes::new(module, &generic)? {
        Folds::new(&generic, &mut sizes)?.apply_certain(module)?;
    }
    erase_dead(module, &generic)?;
    let is_known = |index| is_parallel(&generic, index) || generic.static_extent(index).is_some();
    // A loop that threads share may not allocate.
    if is_in_loop(generic.op) || !(0..generic.reduces.len()).all(is_known) {
        return Ok(());
    }
    let written = generic.outputs[0].subscripts.iter().rev();
    let mut innermost = Vec::from_iter(written.filter_map(Quantity::as_index));
    innermost.retain(|&at| is_parallel(&generic, at) && generic.static_extent(at) != Some(1));
    for index in innermost.into_iter().take(MOST_LOOPS) {
        let others = (0..generic.reduces.len()).filter(|&other| other != index);
        let extents = others.map(|other| generic.static_extent(other).unwrap_or(FEWEST_READS));
        let line = Line::of(&generic, index);
        let kept = line.kept(&generic);
        if !kept.is_empty() && extents.fold(1, usize::saturating_mul) >= FEWEST_READS {
            generic = line.tabulate(&module.at(generic.op), &generic, &kept)?;
        }
    }
    Ok(())
}

fn erase_dead<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    for op in Vec::from_iter(generic.scalar_ops()).into_iter().rev() {
        if op.is_dead() {
            builder.erase(op)?;
        }
    }
    Ok(())
}

impl<'f> Line<'f> {
    fn of(generic: &Generic<'f>, index: usize) -> Self {
        let mut place = vec![Quantity::default(); generic.reduces.len()];
        place[index] = Quantity::index(0);
        let mut line = Self {
            index,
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
                [only] if only == index && keeps_extents(&access.at(&line.place), access) => {
                    Change::Loaded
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

    fn change(&self, value: Value<'f>) -> Change {
        *self.changes.get(&value).unwrap_or(&Change::Never)
    }

    fn change_of(&self, op: Op<'f>) -> Change {
        if let Some(index) = op.loop_index() {
            return [Change::Otherwise, Change::Counting][usize::from(index == self.index)];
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
    fn kept(&self, generic: &Generic<'f>) -> Vec<Value<'f>> {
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
    fn tabulate(
        &self,
        builder: &Builder<'f>,
        generic: &Generic<'f>,
        kept: &[Value<'f>],
    ) -> Result<Generic<'f>> {
        // An op that has no points must not fail, nor ask for memory.
        let others = (0..generic.reduces.len()).filter(|&index| index != self.index);
        let runs = has_points(builder, generic, others)?;
        let mut length = extent(builder, generic, self.index)?;
        if let (Size::Dynamic(size), Some(runs)) = (length, runs) {
            length = Size::Dynamic(builder.apply(Select, &[runs, size, builder.index(0)?])?);
        }
        let mut tables = Vec::new();
        for &value in kept {
            tables.push(builder.allocate(Container::MemRef, table_element(value), &[length])?);
        }
        only_if(builder, runs, |builder| {
            self.fill(builder, generic, kept, &tables)
        })?;
        let rest = self.rest(builder, generic, kept, &tables)?;
        builder.erase(generic.op)?;
        erase_dead(builder, &rest)?;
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
        Generic::build(builder, &[false], &inputs, &outputs, |inside, arguments| {
            let old = own.iter().map(|&(argument, _)| argument);
            let mut mapping: Mapping = old.zip(arguments.iter().copied()).collect();
            for &(op, _) in &self.ops {
                if op.loop_index().is_some() {
                    let index = inside.quantity(&place[self.index], |it| inside.loop_index(it))?;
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
        let along = [Quantity::index(self.index)];
        let tables = tables.iter().map(|&table| Access::whole(table).at(&along));
        let inputs = Vec::from_iter(generic.inputs.iter().cloned().chain(tables));
        let (reduces, outputs) = (&generic.reduces, &generic.outputs);
        Generic::build(builder, reduces, &inputs, outputs, |inside, arguments| {
            let (elements, later) = arguments.split_at(generic.inputs.len());
            let (entries, accumulators) = later.split_at(kept.len());
            let own = elements.iter().chain(accumulators).copied();
            let mut mapping: Mapping = generic.body.arguments().zip(own).collect();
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
