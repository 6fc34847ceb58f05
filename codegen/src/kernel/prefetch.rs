//! Asks the cache for memory that the CPU would not fetch in time by itself.

use super::Kernel;
use super::cost::{LoopId, OperandId};
use super::tile::{Position, Tile};
use crate::abi::data::{ALIGNMENT as LINE_BYTES, bytes_in};
use crate::abi::frame::RawMemory;
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::symbols::product;
use rustc_hash::FxHashSet;

/// The CPU does not foresee steps of this many bytes, so the code asks for what is some steps ahead.
const UNFORESEEN_STEP: f64 = 1024.0;
const STEPS_AHEAD: i128 = 12;

/// A load that straddles two lines is slow unless both are there, so rows are asked for this far ahead.
const BYTES_AHEAD: usize = 384;

/// An operand this small is in the cache already.
const CACHED_BYTES: f64 = 128.0 * 1024.0;

/// An operand this large comes from memory each time that it is read.
const UNCACHED_BYTES: f64 = 16.0 * 1024.0 * 1024.0;

impl<'f> Kernel<'_, 'f> {
    /// Asks for what `cells` will read of an input later in the innermost loop.
    pub(super) fn prefetch(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        input: OperandId,
        cells: &[Position],
    ) -> Result<()> {
        let (nest, schedule, (pointer, origin)) = (self.nest, self.schedule, &tile.places[input]);
        let (element, Some(&innermost)) = (nest.operands[input].element, schedule.reduced.last())
        else {
            return Ok(());
        };
        let bytes = |elements: f64| elements * element.bytes() as f64;
        if self.prefetch_next_panel(builder, tile, input)?
            || self.prefetch_next_rows(builder, tile, input)?
        {
            return Ok(());
        }
        let is_streamed = tile.step(input, schedule.vector) == Some(1.into())
            && (innermost == schedule.vector || schedule.inner == [schedule.vector])
            && nest.bytes(input) > 8.0 * CACHED_BYTES;
        let ahead: Quantity = match tile.step(input, innermost) {
            _ if is_streamed => ((BYTES_AHEAD / element.bytes()) as i128).into(),
            Some(step) if bytes(nest.estimate(&step).abs()) >= UNFORESEEN_STEP => {
                step * STEPS_AHEAD.into()
            }
            _ => return Ok(()),
        };
        if bytes(nest.volume(LoopId::all_in(origin))) <= CACHED_BYTES {
            return Ok(());
        }
        let mut lines = FxHashSet::default();
        for position in cells {
            let offset = self.offset_at(origin, position);
            let distance = bytes(nest.estimate(&(offset.clone() - origin.clone())));
            if lines.insert(distance as i64 / LINE_BYTES as i64) {
                let offset = self.scalar(builder, tile, &(offset + ahead.clone()))?;
                builder.prefetch(builder.offset(*pointer, element, offset)?)?;
            }
        }
        Ok(())
    }

    /// Where each tile takes the next few rows of a matrix that no cache holds, asks for those of the next.
    fn prefetch_next_rows(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        input: OperandId,
    ) -> Result<bool> {
        let (nest, schedule, (pointer, origin)) = (self.nest, self.schedule, &tile.places[input]);
        let (&[along], Some(&row)) = (&schedule.reduced[..], schedule.inner.last()) else {
            return Ok(false);
        };
        let length = nest.extent(along);
        let is_fit = !nest.depends(input, schedule.vector)
            && nest.bytes(input) > UNCACHED_BYTES
            && nest.static_step(input, along) == Some(1)
            && nest.step(input, row) == Some(length.clone())
            && length.is_at_most(&schedule.depth);
        if is_fit {
            let ahead = (length + along.quantity()) * schedule.width(row) - along.quantity();
            let offset = self.scalar(builder, tile, &(origin.clone() + ahead))?;
            builder.prefetch(builder.offset(*pointer, nest.operands[input].element, offset)?)?;
        }
        Ok(is_fit)
    }

    /// Where panels lie packed one after another, as weights do, asks for the next while this one is used.
    /// Each register tile asks for another part of it, so that no tile waits for memory.
    fn prefetch_next_panel(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        input: OperandId,
    ) -> Result<bool> {
        let (nest, schedule, (pointer, origin)) = (self.nest, self.schedule, &tile.places[input]);
        let (element, vector) = (nest.operands[input].element, schedule.vector);
        let whole = self.member.accesses[input].value.r#type();
        let is_large = whole.is_some_and(|of| bytes_in(&of) as f64 > 2.0 * CACHED_BYTES);
        let steps_by_row = |&index| nest.step(input, index) == Some(schedule.width(vector));
        let is_packed = nest.static_step(input, vector) == Some(1)
            && schedule.reduced.last().is_some_and(steps_by_row);
        if !is_large || !is_packed || schedule.packed.contains(&input) {
            return Ok(false);
        }
        // The number of this tile among those that use the panel, and about how many those are.
        let (mut turn, mut turns) = (Quantity::default(), 1);
        for &index in schedule.outer.iter().chain(&schedule.inner) {
            if !nest.depends(input, index) {
                let count = (nest.trips(index) as usize).div_ceil(schedule.widths[index]);
                let own = (index.quantity()).apply(Operator::FloorDiv, schedule.width(index));
                (turn, turns) = (turn * (count as i128).into() + own, turns * count);
            }
        }
        if turns == 1 {
            return Ok(false);
        }
        let (width, line) = (schedule.widths[vector], LINE_BYTES / element.bytes());
        let parts = (1 << turns.ilog2()).clamp(width.div_ceil(line), width);
        let share = Quantity::from(width.div_ceil(parts) as i128);
        let (sizes, mut row) = (schedule.panel_sizes(nest), Quantity::default());
        for (index, size) in schedule.reduced.iter().zip(&sizes) {
            row = row * size.clone() + index.quantity();
        }
        let mut first = tile.clone();
        for &index in &schedule.reduced {
            first.origins[index] = tile.ranges[index][0];
        }
        let rows = product(sizes[..sizes.len() - 1].to_vec());
        let part = turn.apply(Operator::Mod, (parts as i128).into());
        let start = origin.clone() + product(sizes) + (part * rows - row.clone()) * share.clone();
        let start = builder.offset(*pointer, element, self.scalar(builder, &first, &start)?)?;
        let offset = self.scalar(builder, tile, &(row * share))?;
        builder.prefetch(builder.offset(start, element, offset)?)?;
        Ok(true)
    }
}
