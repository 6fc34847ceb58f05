//! A comparison of a row with a reduction, as in a triangular product, would take longer than the
//! multiply-add beside it. But for the rows of one tile it goes one way up to some point of the
//! reduction, and the other way from a little later on. Only the points between need it.

use super::gaps::{gaps, slope};
use super::unknowns::Unknowns;
use super::{COLUMN, ROW};
use crate::kernel::Kernel;
use crate::kernel::tile::{Tile, moved};
use opsmith_builder::model::quantity::Operator::{FloorDiv, Max, Min};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};

/// A shorter reduction does not repay two more copies of its loop.
const FEWEST_TERMS: f64 = 32.0;

impl<'f> Kernel<'_, 'f> {
    /// Tiles that run the reduction of `tile` between them, in order.
    pub(in crate::kernel) fn sides(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
    ) -> Result<Vec<Tile<'f>>> {
        let (nest, schedule) = (self.nest, self.schedule);
        let &[column] = &schedule.reduced[..] else {
            return Ok(vec![tile.clone()]);
        };
        let mut found = Vec::new();
        for row in nest.loops.keys() {
            if row != column && nest.body.counted.contains(&row) {
                let own = gaps(self.member, &Unknowns::default(), [row, column]);
                found.extend(own.into_iter().map(|(op, gap)| (row, op, gap)));
            }
        }
        let is_stepped = column != schedule.vector && tile.widths[column] == 1;
        let ([(row, comparison, gap)], true) =
            (&found[..], is_stepped && nest.trips(column) >= FEWEST_TERMS)
        else {
            return Ok(vec![tile.clone()]);
        };
        let first = row.quantity() + nest.shifts[*row].clone();
        let beyond = moved(&tile.first_position(), *row, tile.counts[*row]);
        let last = self.index_at(*row, &beyond) + nest.shifts[*row].clone() - 1.into();
        let falls = slope(gap, COLUMN) < 0;
        let turn = |row: Quantity| {
            let room = (gap.at(&[row, 0.into()])).apply(FloorDiv, slope(gap, COLUMN).abs().into());
            (if falls { room + 1.into() } else { -room }) - nest.shifts[column].clone()
        };
        let mut turns = [turn(first), turn(last)];
        if falls != (slope(gap, ROW) > 0) {
            turns.reverse();
        }
        let [start, end] = tile.ranges[column];
        let inside = |turn| {
            let turn = builder.operate(Min, self.scalar(builder, tile, turn)?, end)?;
            builder.operate(Max, turn, start)
        };
        let bounds = [start, inside(&turns[0])?, inside(&turns[1])?, end];
        let side = |(&range, truth): (_, Option<bool>)| {
            let mut side = tile.clone();
            (side.ranges[column], side.decided) = (range, truth.map(|it| (*comparison, it)));
            side
        };
        let truths = [Some(falls), None, Some(!falls)];
        Ok(bounds.array_windows().zip(truths).map(side).collect())
    }
}
