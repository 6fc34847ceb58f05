//! Decides how a nest runs: which loop fills the lanes, the register tile, packing and loop order.

use super::nest::Nest;
use crate::Target;
use opsmith_builder::model::quantity::{Operator, Quantity};

/// What a dynamic size is taken to be.
const TYPICAL_SIZE: i128 = 256;

/// How many loads of consecutive elements a gather costs.
const GATHER_COST: f64 = 16.0;

/// What it costs to combine the lanes of one accumulator.
const HORIZONTAL_COST: f64 = 10.0;

/// A packed panel stays in the second-level cache.
const PANEL_BYTES: f64 = 256.0 * 1024.0;

/// An operand this small stays in the first-level cache as it is.
const RESIDENT_BYTES: f64 = 16.0 * 1024.0;

/// A tile's code is unrolled, so its size is bounded.
const TILE_INSTRUCTIONS: usize = 160;

pub struct Schedule {
    pub lanes: usize,
    /// The loop whose iterations fill the lanes.
    pub vector: usize,
    /// For each loop, the iterations in one register tile.
    pub widths: Vec<usize>,
    /// The parallel loops outside packing, and those inside it, outermost first.
    pub outer: Vec<usize>,
    pub inner: Vec<usize>,
    pub reduced: Vec<usize>,
    /// The inputs that are copied into contiguous panels, which the inner loops then reuse.
    pub packed: Vec<usize>,
    /// How many iterations of the first reduction one panel holds.
    pub depth: usize,
    /// The parallel loop whose tiles the threads share out.
    pub shared: Option<usize>,
}

fn estimate(quantity: &Quantity) -> f64 {
    quantity
        .evaluate(|_| Some(TYPICAL_SIZE))
        .unwrap_or(TYPICAL_SIZE) as f64
}

/// What scheduling asks of a nest.
struct Survey<'a, 'f> {
    nest: &'a Nest<'f>,
    lanes: usize,
    parallel: Vec<usize>,
    reduced: Vec<usize>,
    inputs: Vec<usize>,
}

impl Survey<'_, '_> {
    fn extent(&self, index: usize) -> f64 {
        estimate(&self.nest.loops[index].extent)
    }

    fn volume<'i>(&self, loops: impl IntoIterator<Item = &'i usize>) -> f64 {
        loops.into_iter().map(|&index| self.extent(index)).product()
    }

    fn is_gathered(&self, operand: usize, vector: usize) -> bool {
        !matches!(
            self.nest
                .step(operand, vector)
                .and_then(|step| step.as_constant()),
            Some(0 | 1)
        )
    }

    /// How many points of the parallel loops read each element of an input.
    fn reuse(&self, input: usize) -> f64 {
        self.volume(
            self.parallel
                .iter()
                .filter(|&&index| !self.nest.depends(input, index)),
        )
    }

    fn can_pack(&self, input: usize, vector: usize) -> bool {
        let is_even = self
            .nest
            .active()
            .all(|index| self.nest.step(input, index).is_some());
        is_even
            && !self.reduced.is_empty()
            && self.parallel.contains(&vector)
            && self.nest.depends(input, vector)
            && self.reuse(input) > 1.0
    }

    /// The cost of each useful lane, if the loop `vector` fills them.
    fn cost(&self, vector: usize) -> f64 {
        let (extent, lanes, depth) = (
            self.extent(vector),
            self.lanes as f64,
            self.volume(&self.reduced),
        );
        let vectors = (extent / lanes).ceil();
        let mut cost = 1.0;
        for &input in self
            .inputs
            .iter()
            .filter(|&&input| self.is_gathered(input, vector))
        {
            cost += GATHER_COST
                / if self.can_pack(input, vector) {
                    self.reuse(input)
                } else {
                    1.0
                };
        }
        for output in self.nest.generic.inputs.len()..self.nest.offsets.len() {
            if self.reduced.contains(&vector) {
                cost += HORIZONTAL_COST / (depth / extent * vectors);
            } else if self.is_gathered(output, vector) {
                cost += 3.0 * GATHER_COST / depth;
            }
        }
        // A dot product loads about twice as much for each result as an outer product does.
        let loads = if self.reduced.contains(&vector) {
            1.2
        } else {
            1.0
        };
        cost * loads * vectors * lanes / extent
    }

    /// The parallel loops along which some vector that is loaded stays the same, the best first.
    fn row_loops(&self, vector: usize) -> Vec<usize> {
        let saved = |index: usize| {
            self.inputs
                .iter()
                .filter(|&&input| {
                    self.nest.depends(input, vector) && !self.nest.depends(input, index)
                })
                .count()
        };
        let mut rows: Vec<_> = self
            .parallel
            .iter()
            .rev()
            .copied()
            .filter(|&index| index != vector && saved(index) > 0)
            .collect();
        rows.sort_by_key(|&index| {
            std::cmp::Reverse((saved(index), self.extent(index).min(8.0) as usize))
        });
        rows
    }

    /// How many accumulators a tile has along each loop.
    fn tile(&self, vector: usize, registers: usize) -> Vec<usize> {
        let mut counts = vec![1; self.nest.loops.len()];
        let budget = (registers * 3 / 4 / self.nest.generic.outputs.len())
            .min(TILE_INSTRUCTIONS / self.nest.cost())
            .max(1);
        let vectors = (self.extent(vector) / self.lanes as f64).ceil() as usize;
        // Tiles of equal size leave no thin remainder.
        let even = |extent: usize, most: usize| {
            if extent > 8 * most {
                most
            } else {
                extent.div_ceil(extent.div_ceil(most.max(1)))
            }
            .max(1)
        };
        let rows = if self.reduced.is_empty() {
            Vec::new()
        } else {
            self.row_loops(vector)
        };
        let rows = &rows[..rows
            .len()
            .min(if self.reduced.contains(&vector) { 2 } else { 1 })];
        let mut left = budget;
        counts[vector] = match rows.len() {
            0 if self.reduced.is_empty() => even(vectors, left.min(2)),
            0 => even(
                vectors,
                left.min(if self.reduced.contains(&vector) { 4 } else { 8 }),
            ),
            1 if self.reduced.contains(&vector) => even(vectors, left.min(2)),
            1 => even(vectors, left.isqrt().min(registers / 8)),
            _ => 1,
        };
        left /= counts[vector];
        for &row in rows {
            counts[row] = even(
                self.extent(row) as usize,
                left.min(if self.reduced.contains(&vector) {
                    4
                } else {
                    12
                }),
            );
            left /= counts[row];
        }
        counts
    }
}

impl Schedule {
    /// `None` if no loop can fill the lanes.
    pub fn new(nest: &Nest, target: &Target) -> Option<Self> {
        let (registers, register_bytes) = target.vector_registers();
        let (operands, first_output) = (nest.used_operands(), nest.generic.inputs.len());
        let has_floats = nest.ops.iter().flat_map(|op| op.results()).any(|result| {
            result
                .type_ref()
                .element()
                .is_some_and(|element| element.is_float())
        });
        let widest = operands
            .iter()
            .map(|(_, element)| element.bytes())
            .chain([if has_floats { 4 } else { 2 }])
            .max()?;
        let (mut reduced, mut parallel): (Vec<_>, Vec<_>) =
            nest.active().partition(|&index| nest.loops[index].reduces);
        parallel.sort_by_key(|&index| {
            std::cmp::Reverse(
                nest.step(first_output, index)
                    .map(|step| estimate(&step).abs() as u64),
            )
        });
        let inputs = operands
            .iter()
            .map(|(operand, _)| *operand)
            .filter(|&operand| operand < first_output)
            .collect();
        let survey = Survey {
            nest,
            lanes: register_bytes / widest,
            parallel: parallel.clone(),
            reduced: reduced.clone(),
            inputs,
        };
        if nest.active().any(|index| survey.extent(index) < 1.0) {
            return None;
        }
        let is_reorderable =
            (0..nest.generic.outputs.len()).all(|output| nest.combiner(output).is_some());
        let candidates = parallel
            .iter()
            .rev()
            .chain(reduced.iter().rev().filter(|_| is_reorderable));
        let vector = *candidates
            .min_by(|&&left, &&right| survey.cost(left).total_cmp(&survey.cost(right)))?;
        reduced.sort_by_key(|&index| index == vector);

        let mut widths = survey.tile(vector, registers);
        widths[vector] *= survey.lanes;
        let row = parallel
            .iter()
            .copied()
            .find(|&index| index != vector && widths[index] > 1);
        let is_worth_packing = |&input: &usize| {
            let bytes = widest as f64
                * survey.volume(
                    reduced
                        .iter()
                        .chain([&vector])
                        .filter(|&&index| nest.depends(input, index)),
                );
            let tiles = survey.reuse(input) / row.map_or(1.0, |row| widths[row] as f64);
            survey.can_pack(input, vector)
                && row.is_some_and(|row| !nest.depends(input, row))
                && (survey.is_gathered(input, vector) || tiles >= 4.0 && bytes > RESIDENT_BYTES)
        };
        let packed: Vec<_> = survey
            .inputs
            .iter()
            .copied()
            .filter(is_worth_packing)
            .collect();
        let (inner, outer) = parallel.iter().partition::<Vec<usize>, _>(|&&index| {
            !packed.is_empty() && !packed.iter().any(|&input| nest.depends(input, index))
        });
        let slice = (widths[vector] * widest * packed.len().max(1)) as f64
            * survey.volume(reduced.iter().skip(1));
        let tiles = |index: &usize| (survey.extent(*index) / widths[*index] as f64).ceil() as usize;
        let shared = outer
            .iter()
            .chain(&inner)
            .rev()
            .max_by_key(|index| tiles(index).min(6))
            .copied();
        Some(Self {
            lanes: survey.lanes,
            vector,
            widths,
            outer,
            inner,
            reduced,
            packed,
            depth: (PANEL_BYTES / slice).max(1.0) as usize,
            shared,
        })
    }

    /// How many tiles the threads share out.
    pub fn tiles(&self, nest: &Nest) -> Quantity {
        let tiles = |index: usize| {
            (nest.loops[index].extent.clone() - 1.into())
                .apply(Operator::FloorDiv, (self.widths[index] as i128).into())
                + 1.into()
        };
        self.shared.map_or(1.into(), tiles)
    }

    /// The extent of each reduction within one panel.
    pub fn panel_sizes(&self, nest: &Nest) -> Vec<Quantity> {
        let size = |(position, &index): (usize, &usize)| match (
            position,
            nest.loops[index].extent.clone(),
        ) {
            (0, extent) => extent.apply(Operator::Min, (self.depth as i128).into()),
            (_, extent) => extent,
        };
        self.reduced.iter().enumerate().map(size).collect()
    }

    /// The bytes that a panel takes for each point of the reductions.
    pub fn panel_row_bytes(&self, nest: &Nest) -> usize {
        let packed = nest
            .used_operands()
            .into_iter()
            .filter(|(operand, _)| self.packed.contains(operand));
        self.widths[self.vector]
            * packed
                .map(|(_, element)| element.bytes())
                .max()
                .unwrap_or(0)
    }
}
