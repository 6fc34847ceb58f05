//! Decides how a nest runs: which loop fills the lanes, the register tile, packing and loop order.

use super::survey::{Registers, Survey};
use super::{LoopId, Nest, OperandId, PerLoop};
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_transforms::stock::symbols::{parts, product};
use typed_index_collections::ti_vec;

/// A packed panel stays in the second-level cache.
const PANEL_BYTES: usize = 256 * 1024;

/// How many rows of a large matrix are read side by side, each from end to end.
const STREAMS: i128 = 8;

/// The threads share out the outermost loop that has this many tiles, or else that with the most.
const ENOUGH_TILES: usize = 6;

#[derive(Debug)]
pub struct Schedule {
    pub lanes: usize,
    /// The loop whose iterations fill the lanes.
    pub vector: LoopId,
    /// The iterations in one register tile.
    pub widths: PerLoop<usize>,
    /// The parallel loops outside the panels of the first reduction, and those inside, outermost first.
    pub outer: Vec<LoopId>,
    pub inner: Vec<LoopId>,
    pub reduced: Vec<LoopId>,
    /// The inputs that are copied into contiguous panels, which the inner loops then reuse.
    pub packed: Vec<OperandId>,
    /// The other operands whose lanes are each loaded or stored by themselves.
    pub gathered: Vec<OperandId>,
    /// The widths of the tiles in which they are copied.
    pub packing_widths: PerLoop<usize>,
    /// How many iterations of the first reduction one panel holds.
    pub depth: Quantity,
    /// The parallel loop whose tiles the threads share out.
    pub shared: Option<LoopId>,
}

impl Schedule {
    pub fn new(nest: &Nest, registers: Registers) -> Self {
        let mut survey = Survey::new(nest, registers);
        let vector = survey.choose_vector();
        let mut widths = survey.tile(vector);
        widths[vector] *= survey.lanes;
        let mut parallel = survey.parallel.iter().copied();
        let row = parallel.find(|&index| index != vector && widths[index] > 1);

        // The inputs that every row of a tile shares are held in the cache, a panel at a time.
        let (mut packed, mut held) = (Vec::new(), Vec::new());
        for input in nest
            .inputs()
            .filter(|&input| survey.can_pack(input, vector))
        {
            let Some(row) = row.filter(|&row| !nest.depends(input, row)) else {
                continue;
            };
            if survey.repays_packing(input, vector, widths[vector], widths[row]) {
                packed.push(input);
                held.push(input);
            } else if survey.outgrows_cache(input) {
                held.push(input);
            }
        }
        let mut packing_widths: PerLoop<_> = ti_vec![1; widths.len()];
        packing_widths[vector] = widths[vector];
        let across = packed
            .iter()
            .filter(|&&input| survey.is_gathered(input, vector))
            .filter_map(|&input| survey.unit_loop(input))
            .find(|index| survey.reduced.contains(index));
        if let Some(across) = across {
            packing_widths[across] = survey.lanes;
        }

        let streams = row.is_none() && survey.has_long_rows(vector, widths[vector]);
        let is_inner = |&index: &LoopId| {
            let reuses_panels = held.iter().all(|&input| !nest.depends(input, index));
            if held.is_empty() {
                streams && index == vector
            } else {
                reuses_panels
            }
        };
        let (inner, outer): (Vec<_>, Vec<_>) = survey.parallel.iter().copied().partition(is_inner);
        let mut depth = Quantity::from(1);
        if let [first, ref rest @ ..] = survey.reduced[..] {
            let rows = PANEL_BYTES / (widths[vector] * survey.widest * held.len().max(1));
            let most = if streams {
                STREAMS.into()
            } else {
                fitting_slices(nest, rest, rows)
            };
            let unit = widths[first] * packing_widths[first];
            depth = even_depth(nest.extent(first), most, unit);
        }

        let tiles = |index: LoopId| (nest.trips(index) / widths[index] as f64).ceil() as usize;
        let innermost_first = outer.iter().chain(&inner).rev().copied();
        let shared = innermost_first.max_by_key(|&index| tiles(index).min(ENOUGH_TILES));
        let mut gathered = Vec::from_iter(nest.used());
        gathered
            .retain(|operand| !packed.contains(operand) && survey.goes_by_lane(*operand, vector));
        Self {
            gathered,
            lanes: survey.lanes * survey.joined_vectors(vector, widths[vector]),
            vector,
            widths,
            outer,
            inner,
            reduced: survey.reduced,
            packed,
            packing_widths,
            depth,
            shared,
        }
    }

    /// Whether `nest` would have inputs packed.
    pub fn packs(nest: &Nest, registers: Registers) -> bool {
        !Self::new(&nest.clone().merged(), registers)
            .packed
            .is_empty()
    }

    /// Runs each tile from start to end, which takes no memory that grows with the sizes.
    pub fn without_panels(mut self) -> Self {
        self.outer.append(&mut self.inner);
        self.packed.clear();
        self.packing_widths = ti_vec![1; self.widths.len()];
        self
    }

    pub fn has_panels(&self) -> bool {
        !self.packed.is_empty() || !self.inner.is_empty()
    }

    /// The iterations of a loop in one cell of a tile, which is a vector or a row.
    pub fn cell_width(&self, index: LoopId) -> usize {
        if index == self.vector { self.lanes } else { 1 }
    }

    pub fn width(&self, index: LoopId) -> Quantity {
        (self.widths[index] as i128).into()
    }

    /// How many tiles the threads share out.
    pub fn tiles(&self, nest: &Nest) -> Quantity {
        let tiles = |index| parts(nest.extent(index), self.width(index));
        self.shared.map_or(1.into(), tiles)
    }

    /// The extent of each reduction within one panel, and then that of its rows.
    pub fn panel_sizes(&self, nest: &Nest) -> Vec<Quantity> {
        let mut sizes = Vec::from_iter(self.reduced.iter().map(|&index| nest.extent(index)));
        sizes[0] = sizes[0].clone().apply(Operator::Min, self.depth.clone());
        sizes.push(self.width(self.vector));
        sizes
    }
}

/// How many times all the points of `loops` fit in `rows`. It is at least one.
fn fitting_slices(nest: &Nest, loops: &[LoopId], rows: usize) -> Quantity {
    let slice = product(loops.iter().map(|&index| nest.extent(index)));
    Quantity::from(rows as i128)
        .apply(Operator::FloorDiv, slice.apply(Operator::Max, 1.into()))
        .apply(Operator::Max, 1.into())
}

/// About `most`, in multiples of `unit`. Panels of equal depth leave no thin one.
fn even_depth(extent: Quantity, mut most: Quantity, unit: usize) -> Quantity {
    if extent.as_constant().is_some() && most.as_constant().is_some() {
        most = parts(extent.clone(), parts(extent, most));
    }
    let unit = Quantity::from(unit as i128);
    parts(most, unit.clone()) * unit
}
