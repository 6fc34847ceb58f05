//! Copies an input's part of a tile to a panel, in the order in which the inner loops read it.

use super::Kernel;
use super::access::Loads;
use super::loops::Values;
use super::tile::Tile;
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
        let mut offset = Quantity::default();
        for (index, inner) in loops.into_iter().zip(1..) {
            offset = offset + index.quantity() * product(sizes[inner..].to_vec());
        }
        // The panel's first element is that of the tile's first lane and the range's first point.
        let mut first = Tile {
            origins: tile.ranges.iter().map(|range| range[0]).collect(),
            ..tile.clone()
        };
        first.origins[schedule.vector] = tile.origins[schedule.vector];
        let back = self.scalar(builder, &first, &-offset.clone())?;
        let (mut source, mut packed) = (tile.clone(), tile.clone());
        source.widths.clone_from(&schedule.packing_widths);
        packed.packed = true;
        for (&panel, &input) in self.panels.iter().zip(&schedule.packed) {
            let pointer = builder.offset(panel, self.nest.operands[input].element, back)?;
            packed.places[input] = (pointer, offset.clone());
        }
        if (schedule.reduced.iter()).all(|&index| schedule.packing_widths[index] == 1) {
            self.copy(builder, &source, &packed)?;
            return Ok(packed);
        }
        // Transposing reads a row for each lane, and the CPU follows only so many rows at once.
        let (vector, lanes) = (schedule.vector, schedule.lanes as i128);
        let copy_vector = |builder: &Builder<'f>, origin, tail| {
            let mut one = source.clone();
            (one.origins[vector], one.counts[vector], one.tail) = (origin, 1, tail);
            self.copy(builder, &one, &packed)
        };
        let whole = tile.counts[vector] - usize::from(tile.tail.is_some());
        let end =
            builder.apply_with(ScalarOp::AddI, tile.origins[vector], whole as i128 * lanes)?;
        if whole > 0 {
            let bounds = [tile.origins[vector], end, builder.index(lanes)?];
            builder.for_loop(bounds, &[], |builder, origin, _| {
                copy_vector(builder, origin, None)
            })?;
        }
        if tile.tail.is_some() {
            copy_vector(builder, end, tile.tail)?;
        }
        Ok(packed)
    }

    /// Copies the vectors of `source`, at each point of the reductions, to the places of `packed`.
    fn copy(&self, builder: &Builder<'f>, source: &Tile<'f>, packed: &Tile<'f>) -> Values<'f> {
        let schedule = self.schedule;
        let order = [&[schedule.vector], &schedule.reduced[..]].concat();
        let mut body = |builder: &Builder<'f>, tile: &Tile<'f>, _: &[_]| {
            let mut target = tile.clone();
            (target.places, target.tail) = (packed.places.clone(), None);
            for &input in &schedule.packed {
                let (mut loads, cells) = (Loads::default(), tile.positions(&order));
                self.prefetch(builder, tile, input, &cells)?;
                for position in cells {
                    let value = self.load(builder, tile, input, &position, &mut loads)?;
                    self.store(builder, &target, input, &[(position, value)])?;
                }
            }
            Ok(Vec::new())
        };
        self.tiles(builder, &schedule.reduced, source, &[], &mut body)
    }
}
