//! Asks the cache for memory that the CPU would not fetch in time by itself.

use super::Kernel;
use super::tile::{Position, Tile};
use crate::lower::frame::RawMemory;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};
use rustc_hash::FxHashSet;

const LINE_BYTES: usize = 64;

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
        input: usize,
        cells: &[Position],
    ) -> Result<()> {
        let (nest, schedule, (pointer, origin)) = (self.nest, self.schedule, &tile.places[input]);
        let (element, Some(&innermost)) = (nest.operands[input].element, schedule.reduced.last())
        else {
            return Ok(());
        };
        let bytes = |elements: f64| elements * element.bytes() as f64;
        let is_streamed = self.step_in(tile, input, schedule.vector) == Some(1.into())
            && (innermost == schedule.vector
                || schedule.packed.is_empty() && schedule.has_panels())
            && bytes(nest.elements(input, |index| nest.extent(index))) > 8.0 * CACHED_BYTES;
        let ahead = match self.step_in(tile, input, innermost) {
            _ if is_streamed => ((BYTES_AHEAD / element.bytes()) as i128).into(),
            Some(step) if bytes(nest.estimate(&step).abs()) >= UNFORESEEN_STEP => {
                step * STEPS_AHEAD.into()
            }
            _ => return Ok(()),
        };
        if bytes(
            origin
                .indices()
                .into_iter()
                .map(|index| nest.extent(index))
                .product(),
        ) <= CACHED_BYTES
        {
            return Ok(());
        }
        let mut lines = FxHashSet::default();
        for position in cells {
            let offset = self.offset_at(origin, position);
            if lines.insert(
                bytes(nest.estimate(&(offset.clone() - origin.clone()))) as i64 / LINE_BYTES as i64,
            ) {
                let offset = self.scalar(builder, tile, &(offset + Quantity::clone(&ahead)))?;
                builder.prefetch(builder.offset(*pointer, element, offset)?)?;
            }
        }
        Ok(())
    }
}
