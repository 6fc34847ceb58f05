//! Decides how a nest runs: which loop fills the lanes, the register tile, packing and loop order.

mod survey;

use super::nest::Nest;
use crate::Target;
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_transforms::stock::symbols::{parts, product};
use survey::Survey;

/// A packed panel stays in the second-level cache.
const PANEL_BYTES: i128 = 256 * 1024;

/// How many rows of a large matrix are read side by side, each from end to end.
const STREAMS: i128 = 8;

/// An operand this small stays in the first-level cache as it is.
pub const RESIDENT_BYTES: f64 = 16.0 * 1024.0;

/// The greatest step at which it pays to load everything between the lanes and pick them out.
pub const MOST_PICKED_STEP: i128 = 4;

#[derive(Debug)]
pub struct Schedule {
    pub lanes: usize,
    /// The loop whose iterations fill the lanes.
    pub vector: usize,
    /// For each loop, the iterations in one register tile.
    pub widths: Vec<usize>,
    /// The parallel loops outside the panels of the first reduction, and those inside, outermost first.
    pub outer: Vec<usize>,
    pub inner: Vec<usize>,
    pub reduced: Vec<usize>,
    /// The inputs that are copied into contiguous panels, which the inner loops then reuse.
    pub packed: Vec<usize>,
    /// The widths of the tiles in which they are copied.
    pub packing_widths: Vec<usize>,
    /// How many iterations of the first reduction one panel holds.
    pub depth: Quantity,
    /// The parallel loop whose tiles the threads share out.
    pub shared: Option<usize>,
}

impl Schedule {
    pub fn new(nest: &Nest, target: &Target) -> Self {
        let (registers, register_bytes) = target.vector_registers();
        let has_floats = nest.ops.iter().flat_map(|op| op.results()).any(|result| {
            result
                .type_ref()
                .element()
                .is_some_and(|element| element.is_float())
        });
        let used = nest.used_inputs().chain(nest.outputs());
        let widest = used
            .map(|operand| nest.operands[operand].element.bytes())
            .fold(if has_floats { 4 } else { 2 }, usize::max);
        let mut survey = Survey::new(nest, register_bytes / widest);
        let vector = survey.choose_vector();
        let (parallel, reduced, lanes) = (&survey.parallel, &survey.reduced, survey.lanes);

        let mut widths = survey.tile(vector, registers);
        widths[vector] *= lanes;
        let row = parallel
            .iter()
            .copied()
            .find(|&index| index != vector && widths[index] > 1);
        let is_worth_packing = |&input: &usize| {
            let loops = || {
                reduced
                    .iter()
                    .chain([&vector])
                    .filter(|&&index| nest.depends(input, index))
            };
            let tiles = survey.reuse(input) / row.map_or(1.0, |row| widths[row] as f64);
            let is_scattered = survey.span(input, loops())
                > survey.volume(loops()).min(
                    2.0 * survey.volume(loops()) * widths[vector] as f64 / nest.extent(vector),
                );
            survey.can_pack(input, vector)
                && row.is_some_and(|row| !nest.depends(input, row))
                && (survey.is_gathered(input, vector)
                    || tiles >= 4.0
                        && widest as f64 * survey.span(input, loops()) > RESIDENT_BYTES
                        && is_scattered)
        };
        let packed: Vec<_> = survey
            .inputs
            .iter()
            .copied()
            .filter(is_worth_packing)
            .collect();
        let mut packing_widths = vec![1; widths.len()];
        packing_widths[vector] = widths[vector];
        let gathered = packed
            .iter()
            .filter(|&&input| survey.is_gathered(input, vector));
        if let Some(across) = gathered
            .filter_map(|&input| survey.unit_loop(input))
            .find(|index| reduced.contains(index))
        {
            packing_widths[across] = lanes;
        }
        let is_held = |&input: &usize| {
            packed.contains(&input)
                || row.is_some_and(|row| survey.outgrows_cache(input, vector, row))
        };
        let held: Vec<_> = survey.inputs.iter().copied().filter(is_held).collect();
        let streams = row.is_none() && survey.has_long_rows(vector, widths[vector]);
        let (inner, outer) =
            parallel
                .iter()
                .partition::<Vec<usize>, _>(|&&index| match held.is_empty() {
                    true => streams && index == vector,
                    false => !held.iter().any(|&input| nest.depends(input, index)),
                });
        let depth = reduced.split_first().map_or(1.into(), |(&first, rest)| {
            let rows = PANEL_BYTES / (widths[vector] * widest * held.len().max(1)) as i128;
            let slice = product(rest.iter().map(|&index| nest.loops[index].extent.clone()))
                .apply(Operator::Max, 1.into());
            let most = if streams {
                STREAMS.into()
            } else {
                Quantity::from(rows)
                    .apply(Operator::FloorDiv, slice)
                    .apply(Operator::Max, 1.into())
            };
            let extent = &nest.loops[first].extent;
            // Panels of equal depth leave no thin one.
            let even = match (extent.as_constant(), most.as_constant()) {
                (Some(_), Some(_)) => parts(extent.clone(), parts(extent.clone(), most)),
                _ => most,
            };
            let unit = Quantity::from((widths[first] * packing_widths[first]) as i128);
            parts(even, unit.clone()) * unit
        });
        let tiles = |index: &usize| (nest.extent(*index) / widths[*index] as f64).ceil() as usize;
        let shared = outer
            .iter()
            .chain(&inner)
            .rev()
            .max_by_key(|index| tiles(index).min(6))
            .copied();
        Self {
            lanes,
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

    pub fn has_panels(&self) -> bool {
        !self.packed.is_empty() || !self.inner.is_empty()
    }

    /// How many tiles the threads share out.
    pub fn tiles(&self, nest: &Nest) -> Quantity {
        let tiles = |index: usize| {
            parts(
                nest.loops[index].extent.clone(),
                (self.widths[index] as i128).into(),
            )
        };
        self.shared.map_or(1.into(), tiles)
    }

    /// The extent of each reduction within one panel, and then that of its rows.
    pub fn panel_sizes(&self, nest: &Nest) -> Vec<Quantity> {
        let mut sizes: Vec<_> = self
            .reduced
            .iter()
            .map(|&index| nest.loops[index].extent.clone())
            .collect();
        sizes[0] = sizes[0].clone().apply(Operator::Min, self.depth.clone());
        sizes.push((self.widths[self.vector] as i128).into());
        sizes
    }
}
