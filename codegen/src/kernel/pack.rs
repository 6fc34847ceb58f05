//! Copies an input's part of a tile to a panel, in the order in which the inner loops read it.

use super::Kernel;
use super::access::Loads;
use super::tile::{Tile, positions};
use crate::abi::frame::RawMemory;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::symbols::product;

impl<'f> Kernel<'_, 'f> {
    /// Returns the tile that reads the panels.
    pub(super) fn pack(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Result<Tile<'f>> {
        if self.schedule.packed.is_empty() {
            return Ok(tile.clone());
        }
        let (schedule, sizes) = (self.schedule, self.schedule.panel_sizes(self.nest));
        let loops = [&schedule.reduced[..], &[schedule.vector]].concat();
        let offset = loops
            .iter()
            .zip(1..)
            .fold(Quantity::default(), |sum, (&index, inner)| {
                sum + Quantity::index(index) * product(sizes[inner..].to_vec())
            });
        // The panel's first element is that of the tile's first lane and the range's first point.
        let mut first = Tile {
            origins: tile.ranges.iter().map(|range| range[0]).collect(),
            ..tile.clone()
        };
        first.origins[schedule.vector] = tile.origins[schedule.vector];
        let back = self.scalar(builder, &first, &-offset.clone())?;
        let mut packed = Tile {
            packed: true,
            ..tile.clone()
        };
        for (&panel, &input) in self.panels.iter().zip(&schedule.packed) {
            packed.places[input] = (
                builder.offset(panel, self.nest.operands[input].element, back)?,
                offset.clone(),
            );
        }
        let source = Tile {
            widths: schedule.packing_widths.clone(),
            ..tile.clone()
        };
        let (vector, count) = (schedule.vector, tile.counts[schedule.vector]);
        if schedule
            .reduced
            .iter()
            .all(|&index| schedule.packing_widths[index] == 1)
        {
            return self.copy(builder, &source, &packed).map(|()| packed);
        }
        // Transposing reads a row for each lane, and the CPU follows only so many rows at once.
        let (lanes, origin) = (schedule.lanes as i128, tile.origins[vector]);
        let one_vector = |origin, tail| {
            let mut one = Tile {
                tail,
                ..source.clone()
            };
            (one.origins[vector], one.counts[vector]) = (origin, 1);
            one
        };
        let whole = builder.apply_with(
            ScalarOp::AddI,
            origin,
            (count - usize::from(tile.tail.is_some())) as i128 * lanes,
        )?;
        if count > 1 || tile.tail.is_none() {
            builder.for_loop(
                [origin, whole, builder.index(lanes)?],
                &[],
                |builder, origin, _| {
                    self.copy(builder, &one_vector(origin, None), &packed)
                        .map(|()| Vec::new())
                },
            )?;
        }
        if tile.tail.is_some() {
            self.copy(builder, &one_vector(whole, tile.tail), &packed)?;
        }
        Ok(packed)
    }

    /// Copies the vectors of `source`, at each point of the reductions, to the places of `packed`.
    fn copy(&self, builder: &Builder<'f>, source: &Tile<'f>, packed: &Tile<'f>) -> Result<()> {
        let schedule = self.schedule;
        let order = [&[schedule.vector], &schedule.reduced[..]].concat();
        self.tiles(
            builder,
            &schedule.reduced,
            source,
            &[],
            &mut |builder, tile, _| {
                let target = Tile {
                    places: packed.places.clone(),
                    tail: None,
                    ..tile.clone()
                };
                for &input in &schedule.packed {
                    let (mut loads, cells) = (Loads::default(), positions(tile, &order));
                    self.prefetch(builder, tile, input, &cells)?;
                    for position in cells {
                        let value = self.load(builder, tile, input, &position, &mut loads)?;
                        self.store(builder, &target, input, &[(position, value)])?;
                    }
                }
                Ok(Vec::new())
            },
        )
        .map(drop)
    }
}
