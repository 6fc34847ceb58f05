//! Emits the loops of a schedule: whole tiles, and then their tails.

use super::Kernel;
use super::cost::{LoopId, OperandId, PerLoop};
use super::effects::may_overlap;
use super::lanes::{NARROWEST_MASKED, Vectors};
use super::tile::Tile;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_builder::{Builder, Result, Value};
use typed_index_collections::ti_vec;

pub type Values<'f> = Result<Vec<Value<'f>>>;

#[derive(PartialEq)]
struct TileSize {
    /// Its rows or vectors.
    count: usize,
    /// Whether its last vector may reach past the end of the loop.
    is_ragged: bool,
}

impl<'f> Kernel<'_, 'f> {
    /// Emits the code for a range of the shared loop's tiles, or for all.
    pub(super) fn emit(&self, builder: &Builder<'f>, share: Option<[Value<'f>; 2]>) -> Result<()> {
        let (nest, schedule, zero) = (self.nest, self.schedule, builder.index(0)?);
        let mut ranges = PerLoop::new();
        for each in &nest.loops {
            ranges.push([zero, self.symbols.compute(builder, &each.extent)?]);
        }
        if let Some((shared, [first, last])) = schedule.shared.zip(share) {
            let width = schedule.widths[shared] as i128;
            let first = builder.apply_with(ScalarOp::MulI, first, width)?;
            let last = builder.apply_with(ScalarOp::MulI, last, width)?;
            let end = builder.operate(Operator::Min, last, ranges[shared][1])?;
            ranges[shared] = [first, end];
        }
        let operands = self.member.accesses.iter().zip(&nest.operands);
        let places =
            operands.map(|(access, each)| (self.captures[&access.value], each.offset.clone()));
        let tile = Tile {
            widths: schedule.widths.clone(),
            origins: ti_vec![zero; ranges.len()],
            counts: ti_vec![1; ranges.len()],
            ranges,
            tail: None,
            places: places.collect(),
            packed: false,
            resumes: None,
            decided: None,
        };
        // With a parallel loop empty the op may read nothing, so not even packing may run.
        let runs = self.symbols.compute(builder, &nest.runs())?;
        let runs = builder.compare_integers(IntegerPredicate::Sgt, runs, zero)?;
        builder.if_else(runs, &[], |builder, runs| {
            if !runs {
                return Ok(Vec::new());
            }
            self.with_totals(builder, |builder, totals| {
                let mut body = |builder: &_, tile: &_, _: &_| match totals {
                    Some(totals) => self.in_parts(builder, tile, totals),
                    None => self.reduce(builder, tile),
                };
                self.tiles(builder, &schedule.outer, &tile, &[], &mut body)
            })
        })?;
        Ok(())
    }

    pub(super) fn vectors(&self, builder: &Builder<'f>) -> Vectors<'f> {
        Vectors {
            builder: *builder,
            lanes: self.schedule.lanes,
        }
    }

    /// Runs the range of the reductions that an outer tile has.
    pub(super) fn reduce(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Values<'f> {
        let schedule = self.schedule;
        if !schedule.has_panels() {
            return self.register_tile(builder, tile);
        }
        // One panel of the first reduction is packed after another, and the inner loops run on each.
        let first = schedule.reduced[0];
        let depth = self.symbols.compute(builder, &schedule.depth)?;
        self.slices(builder, tile, first, depth, |builder, panel| {
            let mut panel = self.pack(builder, panel)?;
            if self.nest.extent(first).is_at_most(&schedule.depth) {
                panel.resumes = tile.resumes;
            }
            let mut body = |builder: &_, tile: &_, _: &_| self.register_tile(builder, tile);
            self.tiles(builder, &schedule.inner, &panel, &[], &mut body)
        })
    }

    /// Runs `body` on `length` iterations of the reduction `index` at a time.
    pub(super) fn slices(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        index: LoopId,
        length: Value<'f>,
        body: impl FnOnce(&Builder<'f>, &Tile<'f>) -> Values<'f>,
    ) -> Values<'f> {
        let [first, end] = tile.ranges[index];
        // An empty reduction still gives each output its start.
        let last = builder.operate(Operator::Max, end, builder.index(1)?)?;
        builder.for_loop([first, last, length], &[], |builder, start, _| {
            let mut slice = tile.clone();
            let stop = builder.apply(ScalarOp::AddI, &[start, length])?;
            slice.ranges[index] = [start, builder.operate(Operator::Min, stop, end)?];
            let mut resumes = builder.compare_integers(IntegerPredicate::Ne, start, first)?;
            if let Some(earlier) = tile.resumes {
                resumes = builder.apply(ScalarOp::OrI, &[earlier, resumes])?;
            }
            slice.resumes = Some(resumes);
            body(builder, &slice)
        })
    }

    /// Each size of tile that a loop needs, the largest first.
    fn tile_sizes(&self, index: LoopId, width: usize, unit: usize) -> Vec<TileSize> {
        let (nest, schedule) = (self.nest, self.schedule);
        let known = |extent: Quantity| extent.as_constant().map(|extent| extent as usize);
        let usual = known(nest.in_whole_block(&nest.extent(index)));
        let is_row = |other: LoopId| {
            other != index && schedule.widths[other] > 1 && !nest.loops[other].reduces
        };
        let contracts = nest.loops.keys().any(is_row)
            && !nest.loops[index].reduces
            && !schedule.reduced.is_empty();
        let sized = |count, is_ragged| TileSize { count, is_ragged };
        let whole = |size: usize| sized(size / unit, false);
        let mut sizes = match (known(nest.extent(index)), usual) {
            (Some(extent), _) => vec![
                whole(width * usize::from(extent >= width)),
                sized((extent % width).div_ceil(unit), extent % unit != 0),
            ],
            // A contraction needs all its accumulators, however short its rows are.
            (None, None) if unit > 1 && contracts => {
                Vec::from_iter((1..=width / unit).rev().map(|count| sized(count, true)))
            }
            (None, _) if unit > 1 => vec![whole(width), sized(1, true)],
            // A whole block leaves a known number of rows.
            (None, Some(usual)) => [width, usual % width, 1].map(whole).into(),
            (None, None) => [width, width / 2, 1].map(whole).into(),
        };
        sizes.retain(|size| size.count > 0);
        sizes.dedup();
        sizes
    }

    /// Whether a loop ends in a whole tile that repeats some points. A mask costs far more if the elements
    /// are narrow.
    fn overlaps_last_tile(&self, index: LoopId) -> bool {
        let nest = self.nest;
        let is_narrow = |operand: OperandId| {
            nest.depends(operand, index)
                && nest.operands[operand].element.bytes() < NARROWEST_MASKED
        };
        index == self.schedule.vector
            && nest.static_extent(index).is_none()
            && nest.used().any(is_narrow)
            && self.may_repeat_points()
    }

    /// Whether a point may run twice, which does no harm if nothing that is written is read.
    pub(super) fn may_repeat_points(&self) -> bool {
        let (nest, member) = (self.nest, self.member);
        let inputs = member
            .memref_accesses()
            .filter(|&(each, _)| !nest.is_output(each));
        let mut read = inputs
            .map(|(_, input)| input.value)
            .chain(member.looked_up.iter().copied());
        // Two buffers of a group may take turns in the same scratch memory.
        let is_written = |memref: Value<'f>| {
            member.generic.outputs.iter().any(|output| {
                may_overlap(memref, output.value)
                    || self.captures[&memref] == self.captures[&output.value]
            })
        };
        nest.reductions().next().is_none()
            && member
                .generic
                .accumulators()
                .into_iter()
                .all(Value::is_unused)
            && !read.any(is_written)
    }

    /// Runs `body` on each tile of the loops `indices`.
    pub(super) fn tiles(
        &self,
        builder: &Builder<'f>,
        indices: &[LoopId],
        tile: &Tile<'f>,
        carried: &[Value<'f>],
        body: &mut dyn FnMut(&Builder<'f>, &Tile<'f>, &[Value<'f>]) -> Values<'f>,
    ) -> Values<'f> {
        let &[index, ref rest @ ..] = indices else {
            return body(builder, tile, carried);
        };
        let unit = self.schedule.cell_width(index);
        let ([mut start, end], mut carried) = (tile.ranges[index], carried.to_vec());
        // LLVM would keep a loop of one round, and so not know the indices in its tile.
        let width = tile.widths[index];
        if self.nest.loops[index].reduces
            && [start, end].map(Value::as_integer) == [Some(0), Some(width as i128)]
        {
            let mut tile = tile.clone();
            (tile.origins[index], tile.counts[index]) = (start, width / unit);
            return self.tiles(builder, rest, &tile, &carried, body);
        }
        for TileSize { count, is_ragged } in self.tile_sizes(index, width, unit) {
            let step = (count * unit) as i128;
            // A ragged tile needs only one lane of its last vector.
            let slack = if is_ragged { unit as i128 - 1 } else { 0 };
            let reach = builder.apply_with(ScalarOp::AddI, end, slack)?;
            let left = builder.apply(ScalarOp::SubI, &[reach, start])?;
            let left = builder.operate(Operator::Max, left, builder.index(0)?)?;
            let steps = builder.apply_with(ScalarOp::DivUI, left, step)?;
            let covered = builder.apply_with(ScalarOp::MulI, steps, step)?;
            let mut stop = builder.apply(ScalarOp::AddI, &[start, covered])?;
            let overlaps = !is_ragged && self.overlaps_last_tile(index);
            if overlaps {
                let has_tile = builder.compare_integers(IntegerPredicate::Ne, stop, start)?;
                stop = builder.apply(ScalarOp::Select, &[has_tile, end, stop])?;
            }
            let bounds = [start, stop, builder.index(step)?];
            carried = builder.for_loop(bounds, &carried, |builder, mut origin, carried| {
                if overlaps {
                    let last = builder.apply_with(ScalarOp::SubI, end, step)?;
                    origin = builder.operate(Operator::Min, origin, last)?;
                }
                let mut tile = tile.clone();
                (tile.origins[index], tile.counts[index]) = (origin, count);
                if is_ragged {
                    let inside = self.last_lanes(builder, &tile)?;
                    tile.tail = Some(self.vectors(builder).tail(inside)?);
                }
                self.tiles(builder, rest, &tile, carried, body)
            })?;
            start = stop;
        }
        Ok(carried)
    }

    /// How many lanes of a ragged tile's last vector are inside the loop.
    fn last_lanes(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Result<Value<'f>> {
        let (vector, lanes) = (self.schedule.vector, self.schedule.lanes as i128);
        if let Some(extent) = self.nest.static_extent(vector) {
            return builder.index(extent % lanes);
        }
        let (origin, end) = (tile.origins[vector], tile.ranges[vector][1]);
        let before_last = (tile.counts[vector] as i128 - 1) * lanes;
        let left = builder.apply(ScalarOp::SubI, &[end, origin])?;
        let left = builder.apply_with(ScalarOp::SubI, left, before_last)?;
        builder.apply_with(ScalarOp::MinSI, left, lanes)
    }
}
