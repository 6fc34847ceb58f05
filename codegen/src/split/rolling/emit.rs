//! Builds the loop in which the stages take turns, and the generic of one row of each.

use super::plan::{Plan, Stage};
use super::positions::{Positions, is_position};
use super::{margins, siblings};
use crate::kernel::{ROLLING, erase_allocation};
use crate::split::borders;
use crate::split::piece::{Cutter, Piece};
use crate::split::sizes::Sizes;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::Element::Index;
use opsmith_builder::model::ScalarOp::{AddI, MaxSI, MinSI, MulI, RemUI, SubI};
use opsmith_builder::model::plan::IntegerPredicate::{Eq, Sge};
use opsmith_builder::model::quantity::Operator::{Max, Min};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::structured::{Access, Generic};
use opsmith_transforms::stock::symbols::parts;
use rustc_hash::FxHashMap;

/// A thread that starts on a band first fills its rings, so a band is this many times as tall as that takes.
const BAND_PER_LAG: i128 = 4;
const LOWEST_BAND: i128 = 8;

const FEW_RINGS: usize = 6;

/// Replaces the stages. If only the running code knows whether it pays to roll, it also gets the
/// stages as they were, and this returns those.
pub fn replace<'f>(module: &Builder<'f>, plan: &Plan<'f>, sizes: Sizes<'f>) -> Result<Vec<Op<'f>>> {
    let (builder, mut cutter) = (sizes.builder, Cutter::empty(sizes));
    for stage in &plan.stages {
        cutter.include_all(&stage.generic)?;
    }
    let least = margins(plan)
        .into_iter()
        .reduce(|left, right| left.apply(Min, right));
    let (least, mut copies) = (least.unwrap_or_default(), Vec::new());
    if least.as_constant().is_some() {
        Roller::new(&builder, plan, &mut cutter)?.bands(&builder)?;
    } else {
        let least = cutter.sizes.symbols.compute(&builder, &least)?;
        let pays = builder.compare_integers(Sge, least, builder.index(0)?)?;
        builder.if_else(pays, &[], |builder, pays| {
            if pays {
                Roller::new(builder, plan, &mut cutter)?.bands(builder)?;
                return Ok(Vec::new());
            }
            let mut mapping = Mapping::default();
            for allocation in plan.temporaries.iter().filter_map(|it| it.definition()) {
                builder.copy(allocation, &mut mapping)?;
            }
            for stage in &plan.stages {
                copies.push(builder.copy(stage.generic.op, &mut mapping)?);
            }
            Ok(Vec::new())
        })?;
    }
    for stage in &plan.stages {
        module.erase(stage.generic.op)?;
    }
    for &temporary in &plan.temporaries {
        erase_allocation(module, temporary)?;
    }
    Ok(copies)
}

/// How many rows each stage computes in its turn. Each makes all the rings taller, and many must stay low.
fn step_rows(plan: &Plan) -> i128 {
    let rings = plan.versions.iter().filter(|it| it.is_ring).count();
    match siblings::passes(&plan.stages)
        .into_iter()
        .any(siblings::joins_rows)
    {
        true if rings <= FEW_RINGS => 4,
        true => 2,
        false => 1,
    }
}

struct Roller<'a, 'f> {
    plan: &'a Plan<'f>,
    cutter: &'a mut Cutter<'f>,
    /// The memory of each version that is a ring.
    rings: Vec<Option<Value<'f>>>,
    step_rows: i128,
    /// The views that the current block has of rings, by version and row.
    slots: FxHashMap<(usize, Value<'f>), Value<'f>>,
}

impl<'a, 'f> Roller<'a, 'f> {
    fn new(builder: &Builder<'f>, plan: &'a Plan<'f>, cutter: &'a mut Cutter<'f>) -> Result<Self> {
        let (mut rings, step_rows) = (Vec::new(), step_rows(plan));
        for version in &plan.versions {
            if !version.is_ring {
                rings.push(None);
                continue;
            }
            let mut shape = version.shape.clone();
            shape[version.axis] = version.ring_rows(step_rows).into();
            let ring = builder.allocate_like(version.memref, &cutter.sizes_of(builder, &shape)?)?;
            mark(builder, ring)?;
            cutter.include(ring, &shape);
            rings.push(Some(ring));
        }
        Ok(Self {
            plan,
            cutter,
            rings,
            step_rows,
            slots: FxHashMap::default(),
        })
    }

    /// The loop carries how many steps a band has to start early, which only the first must.
    fn bands(&mut self, builder: &Builder<'f>) -> Result<()> {
        let (plan, zero, one) = (self.plan, builder.index(0)?, builder.index(1)?);
        // No step lies in two bands.
        let step_rows = self.step_rows;
        let whole_steps = |rows: i128| (rows + step_rows - 1) / step_rows * step_rows;
        let height = whole_steps(LOWEST_BAND.max(BAND_PER_LAG * plan.lag()));
        let rows = plan.stages.iter().map(|stage| stage.rows.clone());
        let rows = rows
            .reduce(|left, right| left.apply(Max, right))
            .unwrap_or_default();
        let count = self.compute(builder, &parts(rows, height.into()))?;
        let lag = [builder.index(whole_steps(plan.lag()))?];
        let results = builder.for_loop([zero, count, one], &lag, |builder, band, early| {
            let start = builder.apply_with(MulI, band, height)?;
            let first = builder.apply(SubI, &[start, early[0]])?;
            let end = builder.apply_with(AddI, start, height)?;
            builder.for_loop(
                [first, end, builder.index(step_rows)?],
                &[],
                |builder, step, _| {
                    for stages in siblings::passes(&plan.stages) {
                        self.turn(builder, stages, start, step)?;
                    }
                    Ok(Vec::new())
                },
            )?;
            Ok(vec![zero])
        })?;
        mark(builder, results[0])
    }

    fn compute(&self, builder: &Builder<'f>, quantity: &Quantity) -> Result<Value<'f>> {
        self.cutter.sizes.symbols.compute(builder, quantity)
    }

    /// Runs the siblings `stages` on those rows of a step that the band that begins at `start` needs.
    fn turn(
        &mut self,
        builder: &Builder<'f>,
        stages: &[Stage<'f>],
        start: Value<'f>,
        step: Value<'f>,
    ) -> Result<()> {
        let (window, rows) = (stages[0].window, self.compute(builder, &stages[0].rows)?);
        let (count, row) = (self.step_rows, builder.apply_with(AddI, step, window.lead)?);
        let needed =
            builder.apply_with(MaxSI, builder.apply_with(AddI, start, window.first)?, 0)?;
        let first = builder.apply(MaxSI, &[row, needed])?;
        let end = builder.apply(MinSI, &[builder.apply_with(AddI, row, count)?, rows])?;
        let is_joint = siblings::joins_rows(stages);
        let mut is_whole = builder.truth(false)?;
        if is_joint {
            is_whole = builder.compare_integers(
                Eq,
                builder.apply(SubI, &[end, first])?,
                builder.index(count)?,
            )?;
        }
        builder.if_else(is_whole, &[], |builder, is_whole| match is_whole {
            true if is_joint => self.pass(builder, stages, first, count),
            true => Ok(Vec::new()),
            false => builder.for_loop([first, end, builder.index(1)?], &[], |builder, row, _| {
                self.pass(builder, stages, row, 1)
            }),
        })?;
        Ok(())
    }

    /// Computes `count` rows of each of `stages`, from `first` on, in one generic that shares their loads.
    fn pass(
        &mut self,
        builder: &Builder<'f>,
        stages: &[Stage<'f>],
        first: Value<'f>,
        count: i128,
    ) -> Result<Vec<Value<'f>>> {
        self.slots.clear();
        let (mut positions, mut generics) = (
            Positions::new(first, count, stages[0].rows.clone()),
            Vec::new(),
        );
        for distance in 0..count {
            for stage in stages {
                generics.push(self.one_row(builder, stage, &mut positions, distance)?);
            }
        }
        let middle = stages[0].rows.as_constant().map(|it| it / 2);
        borders::split_row(
            builder,
            &siblings::merge(builder, &generics)?,
            first,
            middle,
        )?;
        Ok(Vec::new())
    }

    /// A view of where `row` of a version is, if that is a ring.
    fn slot(
        &mut self,
        builder: &Builder<'f>,
        version: usize,
        row: Value<'f>,
    ) -> Result<Option<Value<'f>>> {
        let Some(ring) = self.rings[version] else {
            return Ok(None);
        };
        if !self.slots.contains_key(&(version, row)) {
            let known = &self.plan.versions[version];
            let place = builder.apply_with(RemUI, row, known.ring_rows(self.step_rows))?;
            let view = self.cutter.row(builder, ring, known.axis, place)?;
            self.slots.insert((version, row), view);
        }
        Ok(Some(self.slots[&(version, row)]))
    }

    /// What stands for `access` in the generic of the row at `distance`. The cutter sees to the memrefs that stay.
    fn in_row(
        &mut self,
        builder: &Builder<'f>,
        stage: &Stage<'f>,
        (positions, distance): (&mut Positions<'f>, i128),
        access: &Access<'f>,
        version: Option<usize>,
    ) -> Result<Access<'f>> {
        let mut access = access.clone();
        let Some(version) = version.filter(|&version| self.rings[version].is_some()) else {
            return Ok(access);
        };
        let subscript = &mut access.subscripts[self.plan.versions[version].axis];
        let own = Quantity::index(stage.row_loop);
        let further = (std::mem::replace(subscript, own.clone()) - own).as_constant();
        let row = positions.row(builder, distance + further.unwrap_or(0), Index)?;
        access.value = self.slot(builder, version, row)?.unwrap_or(access.value);
        Ok(access)
    }

    fn one_row(
        &mut self,
        builder: &Builder<'f>,
        stage: &Stage<'f>,
        positions: &mut Positions<'f>,
        distance: i128,
    ) -> Result<Generic<'f>> {
        let row = positions.row(builder, distance, Index)?;
        let (old, mut inputs, mut outputs) = (&stage.generic, Vec::new(), Vec::new());
        for input in &old.inputs {
            let version = stage.reads.get(&input.value).copied();
            inputs.push(self.in_row(builder, stage, (positions, distance), input, version)?);
        }
        for (output, &version) in old.outputs.iter().zip(&stage.writes) {
            outputs.push(self.in_row(
                builder,
                stage,
                (positions, distance),
                output,
                Some(version),
            )?);
        }
        let start = self.cutter.sizes.symbols.size(Size::Dynamic(row));
        let piece = Piece::whole(&stage.extents).with(stage.row_loop, start, 1.into());
        let body = |inside: &Builder<'f>, _: &[_], arguments: &[_]| {
            old.inline_body(inside, &[], arguments.iter().copied())
        };
        let op = (self.cutter).build(builder, &piece, &old.reduces, [&inputs, &outputs], body)?;
        let (before, zero) = (builder.before(op), builder.before(op).index(0)?);
        for inner in Vec::from_iter(op.blocks().flat_map(|body| body.walk())) {
            let operands = inner.operands();
            if inner.loop_index() == Some(stage.row_loop) {
                builder.replace(inner, &[row])?;
            } else if is_position(inner) && operands.iter().all(|&it| is_outside(it, op)) {
                positions.hoist(&before, inner, op, &mut self.cutter.sizes)?;
            } else if inner.name() == "memref.load"
                && let Some(&version) = stage.reads.get(&operands[0])
                && let place = 1 + self.plan.versions[version].axis
                && let Some(slot) = self.slot(&before, version, operands[place])?
            {
                builder.set_operand(inner, 0, slot)?;
                builder.set_operand(inner, place, zero)?;
            }
        }
        Ok(Generic::read(op).expect("the cutter builds a generic"))
    }
}

fn mark<'f>(builder: &Builder<'f>, result: Value<'f>) -> Result<()> {
    let op = result.definition().expect("it is the result of an op");
    builder.set_attribute(op, ROLLING, builder.unit_attribute())
}
