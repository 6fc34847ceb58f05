//! Emits the loops of a schedule: whole tiles, and then their tails.

use super::Kernel;
use super::lanes::Vectors;
use super::tile::Tile;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Operator;
use opsmith_builder::{Builder, Result, Value};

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
        let mut ranges = nest
            .loops
            .iter()
            .map(|each| Ok([zero, self.symbols.compute(builder, &each.extent)?]))
            .collect::<Result<Vec<_>>>()?;
        if let Some((shared, tiles)) = schedule.shared.zip(share) {
            let [first, last] = tiles.map(|tile| {
                builder.apply_with(ScalarOp::MulI, tile, schedule.widths[shared] as i128)
            });
            ranges[shared] = [
                first?,
                builder.operate(Operator::Min, last?, ranges[shared][1])?,
            ];
        }
        let tile = Tile {
            widths: schedule.widths.clone(),
            origins: vec![zero; ranges.len()],
            counts: vec![1; ranges.len()],
            ranges,
            tail: None,
            places: nest
                .operands
                .iter()
                .map(|operand| (self.captures[&operand.access.value], operand.offset.clone()))
                .collect(),
            packed: false,
            resumes: None,
        };
        // With a parallel loop empty the op may read nothing, so not even packing may run.
        let runs = self.symbols.compute(builder, &nest.runs())?;
        builder
            .for_loop([zero, runs, builder.index(1)?], &[], |builder, _, _| {
                self.with_totals(builder, |builder, totals| {
                    self.tiles(
                        builder,
                        &schedule.outer,
                        &tile,
                        &[],
                        &mut |builder, tile, _| match totals {
                            Some(totals) => self.in_parts(builder, tile, totals),
                            None => self.reduce(builder, tile),
                        },
                    )
                })
            })
            .map(drop)
    }

    pub(super) fn vectors(&self, builder: &Builder<'f>) -> Vectors<'f> {
        Vectors {
            builder: *builder,
            lanes: self.schedule.lanes,
        }
    }

    /// Runs the range of the reductions that an outer tile has.
    pub(super) fn reduce(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Values<'f> {
        match self.schedule.has_panels() {
            true => self.panels(builder, tile),
            false => self.register_tile(builder, tile),
        }
    }

    /// Packs one panel of the first reduction after another, and runs the inner loops on each.
    fn panels(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Values<'f> {
        let (first, depth) = (
            self.schedule.reduced[0],
            self.symbols.compute(builder, &self.schedule.depth)?,
        );
        let is_single = self.nest.loops[first]
            .extent
            .is_at_most(&self.schedule.depth);
        self.slices(builder, tile, first, depth, |builder, panel| {
            let mut panel = self.pack(builder, panel)?;
            if is_single {
                panel.resumes = tile.resumes;
            }
            self.tiles(
                builder,
                &self.schedule.inner,
                &panel,
                &[],
                &mut |builder, tile, _| self.register_tile(builder, tile),
            )
        })
    }

    /// Runs `body` on `length` iterations of the reduction `index` at a time.
    pub(super) fn slices(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        index: usize,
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
            let is_later = builder.compare_integers(IntegerPredicate::Ne, start, first)?;
            slice.resumes = Some(tile.resumes.map_or(Ok(is_later), |resumes| {
                builder.apply(ScalarOp::OrI, &[resumes, is_later])
            })?);
            body(builder, &slice)
        })
    }

    /// Each size of tile that a loop needs, the largest first.
    fn tile_sizes(&self, index: usize, width: usize, unit: usize) -> Vec<TileSize> {
        let (schedule, extent) = (self.schedule, &self.nest.loops[index].extent);
        let usual = self
            .nest
            .in_whole_block(extent)
            .as_constant()
            .map(|extent| extent as usize);
        let has_rows = (0..schedule.widths.len()).any(|other| {
            other != index && schedule.widths[other] > 1 && !self.nest.loops[other].reduces
        });
        let (whole, ragged) = (
            |size: usize| TileSize {
                count: size / unit,
                is_ragged: false,
            },
            |count| TileSize {
                count,
                is_ragged: true,
            },
        );
        let mut sizes = match (extent.as_constant().map(|extent| extent as usize), usual) {
            (Some(extent), _) if extent % unit == 0 => vec![
                whole(width * usize::from(extent >= width)),
                whole(extent % width),
            ],
            (Some(extent), _) => vec![
                whole(width * usize::from(extent >= width)),
                ragged((extent % width).div_ceil(unit)),
            ],
            // A contraction needs all its accumulators, however short its rows are.
            (None, None)
                if unit > 1
                    && has_rows
                    && !self.nest.loops[index].reduces
                    && !schedule.reduced.is_empty() =>
            {
                (1..=width / unit).rev().map(ragged).collect()
            }
            (None, _) if unit > 1 => vec![whole(width), ragged(1)],
            // A whole block leaves a known number of rows.
            (None, usual) => [width, usual.map_or(width / 2, |usual| usual % width), 1]
                .map(whole)
                .into(),
        };
        sizes.retain(|size| size.count > 0);
        sizes.dedup();
        sizes
    }

    /// Runs `body` on each tile of the loops `indices`.
    pub(super) fn tiles(
        &self,
        builder: &Builder<'f>,
        indices: &[usize],
        tile: &Tile<'f>,
        carried: &[Value<'f>],
        body: &mut dyn FnMut(&Builder<'f>, &Tile<'f>, &[Value<'f>]) -> Values<'f>,
    ) -> Values<'f> {
        let &[index, ref rest @ ..] = indices else {
            return body(builder, tile, carried);
        };
        let unit = if index == self.schedule.vector {
            self.schedule.lanes
        } else {
            1
        };
        let ([mut start, end], mut carried) = (tile.ranges[index], carried.to_vec());
        let remainder = self.nest.loops[index]
            .extent
            .as_constant()
            .map(|extent| extent % unit as i128);
        for TileSize { count, is_ragged } in self.tile_sizes(index, tile.widths[index], unit) {
            let (step, before_last) = ((count * unit) as i128, ((count - 1) * unit) as i128);
            // A ragged tile needs only one lane of its last vector.
            let reach = builder.apply_with(
                ScalarOp::AddI,
                end,
                if is_ragged { unit as i128 - 1 } else { 0 },
            )?;
            let left = builder.operate(
                Operator::Max,
                builder.apply(ScalarOp::SubI, &[reach, start])?,
                builder.index(0)?,
            )?;
            let stop = builder.apply(
                ScalarOp::AddI,
                &[
                    start,
                    builder.apply_with(
                        ScalarOp::MulI,
                        builder.apply_with(ScalarOp::DivUI, left, step)?,
                        step,
                    )?,
                ],
            )?;
            carried = builder.for_loop(
                [start, stop, builder.index(step)?],
                &carried,
                |builder, origin, carried| {
                    let mut tile = tile.clone();
                    (tile.origins[index], tile.counts[index]) = (origin, count);
                    if is_ragged {
                        let inside = match remainder {
                            Some(inside) => builder.index(inside)?,
                            None => {
                                let left = builder.apply_with(
                                    ScalarOp::SubI,
                                    builder.apply(ScalarOp::SubI, &[end, origin])?,
                                    before_last,
                                )?;
                                builder.apply_with(ScalarOp::MinSI, left, unit as i128)?
                            }
                        };
                        tile.tail = Some(self.vectors(builder).tail(inside)?);
                    }
                    self.tiles(builder, rest, &tile, carried, body)
                },
            )?;
            start = stop;
        }
        Ok(carried)
    }
}
