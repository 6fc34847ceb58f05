//! Emits the loops of a schedule: whole tiles, and then their tails.

use super::Kernel;
use super::lanes::Vectors;
use super::tile::Tile;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Operator;
use opsmith_builder::{Builder, Result, Value};

pub type Values<'f> = Result<Vec<Value<'f>>>;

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
                builder.apply_with("arith.muli", tile, schedule.widths[shared] as i128)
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
                self.tiles(
                    builder,
                    &schedule.outer,
                    &tile,
                    &[],
                    &mut |builder, tile, _| match schedule.packed.is_empty() {
                        true => self.register_tile(builder, tile),
                        false => self.panels(builder, tile),
                    },
                )
            })
            .map(drop)
    }

    pub(super) fn vectors(&self, builder: &Builder<'f>) -> Vectors<'f> {
        Vectors {
            builder: *builder,
            lanes: self.schedule.lanes,
        }
    }

    /// Packs one panel of the first reduction after another, and runs the inner loops on each.
    fn panels(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Values<'f> {
        let (first, depth) = (self.schedule.reduced[0], self.schedule.depth as i128);
        let [zero, end] = tile.ranges[first];
        let is_single = self.nest.loops[first]
            .extent
            .as_constant()
            .is_some_and(|extent| extent <= depth);
        // An empty reduction still gives each output its start.
        let last = builder.operate(Operator::Max, end, builder.index(1)?)?;
        builder.for_loop(
            [zero, last, builder.index(depth)?],
            &[],
            |builder, start, _| {
                let mut tile = tile.clone();
                tile.ranges[first] = [
                    start,
                    builder.operate(
                        Operator::Min,
                        builder.apply_with("arith.addi", start, depth)?,
                        end,
                    )?,
                ];
                tile.resumes = (!is_single)
                    .then(|| builder.compare_integers(IntegerPredicate::Ne, start, zero))
                    .transpose()?;
                self.tiles(
                    builder,
                    &self.schedule.inner,
                    &self.pack(builder, &tile)?,
                    &[],
                    &mut |builder, tile, _| self.register_tile(builder, tile),
                )
            },
        )
    }

    /// The rows or vectors in each size of tile that a loop needs, the largest first. Each comes with
    /// whether it is the last, which takes all that is left.
    fn tile_sizes(&self, index: usize, width: usize, unit: usize) -> Vec<(usize, bool)> {
        let extent = &self.nest.loops[index].extent;
        let mut sizes = match extent.as_constant().map(|extent| extent as usize) {
            Some(extent) => vec![
                (width * usize::from(extent >= width), false),
                (extent % width, true),
            ],
            None if unit > 1 => vec![(width, false), (1, true)],
            None => {
                // A whole block leaves a known number of rows.
                let usual = self
                    .nest
                    .in_whole_block(extent)
                    .as_constant()
                    .map_or(width / 2, |extent| extent as usize % width);
                vec![
                    (width, false),
                    (usual * usize::from(usual > 1), false),
                    (usize::from(width > 1), true),
                ]
            }
        };
        sizes.retain(|&(size, _)| size > 0);
        sizes
            .into_iter()
            .map(|(size, is_last)| (size.div_ceil(unit), is_last))
            .collect()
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
        for (count, is_last) in self.tile_sizes(index, tile.widths[index], unit) {
            let step = builder.index((count * unit) as i128)?;
            let left = builder.apply(
                "arith.remui",
                &[builder.apply("arith.subi", &[end, start])?, step],
            )?;
            let stop = if is_last {
                end
            } else {
                builder.apply("arith.subi", &[end, left])?
            };
            carried =
                builder.for_loop([start, stop, step], &carried, |builder, origin, carried| {
                    let mut tile = tile.clone();
                    (tile.origins[index], tile.counts[index]) = (origin, count);
                    if is_last && unit > 1 && remainder != Some(0) {
                        let inside = remainder.map_or_else(
                            || builder.apply("arith.subi", &[end, origin]),
                            |inside| builder.index(inside),
                        )?;
                        tile.tail = Some(self.vectors(builder).tail(inside)?);
                    }
                    self.tiles(builder, rest, &tile, carried, body)
                })?;
            start = stop;
        }
        Ok(carried)
    }
}
