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
        if self.prefetch_next_panel(builder, tile, input)? {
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

    /// Where panels lie packed one after another, as weights do, asks for one line of the next with each
    /// row of this one. Each register tile takes another line, so it all arrives while they compute.
    fn prefetch_next_panel(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        input: OperandId,
    ) -> Result<bool> {
        let (nest, schedule, (pointer, origin)) = (self.nest, self.schedule, &tile.places[input]);
        let (element, vector) = (nest.operands[input].element, schedule.vector);
        let whole = self.member.accesses[input].value.r#type();
        let is_large = whole.is_some_and(|of| bytes_in(&of) as f64 > 8.0 * CACHED_BYTES);
        let steps_by_row = |&index| nest.step(input, index) == Some(schedule.width(vector));
        let is_packed = nest.static_step(input, vector) == Some(1)
            && schedule.reduced.last().is_some_and(steps_by_row);
        if !is_large || !is_packed || schedule.packed.contains(&input) {
            return Ok(false);
        }
        let Some(row) = nest.loops.keys().find(|&index| {
            nest.is_parallel(index) && schedule.widths[index] > 1 && !nest.depends(input, index)
        }) else {
            return Ok(false);
        };
        let line = LINE_BYTES / element.bytes();
        let lines = schedule.widths[vector].div_ceil(line) as i128;
        let turn = row
            .quantity()
            .apply(Operator::FloorDiv, schedule.width(row));
        let turn = turn.apply(Operator::Mod, lines.into());
        let ahead = product(schedule.panel_sizes(nest)) + turn * (line as i128).into();
        let offset = self.scalar(builder, tile, &(origin.clone() + ahead))?;
        builder.prefetch(builder.offset(*pointer, element, offset)?)?;
        Ok(true)
    }
}
