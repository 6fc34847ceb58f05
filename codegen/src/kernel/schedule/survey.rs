//! The cost model: what each choice of vector loop would cost, and the register tile that suits it.

use super::MOST_PICKED_STEP;
use crate::kernel::nest::Nest;

/// How many loads of consecutive elements it costs to gather a vector, and to transpose one.
const GATHER_COST: f64 = 24.0;
const TRANSPOSE_COST: f64 = 3.0;

/// What it costs to combine the lanes of one accumulator.
const HORIZONTAL_COST: f64 = 10.0;

const DYNAMIC_WASTE: f64 = 1.125;

const SPARE_REGISTERS: usize = 4;

/// A tile's code is unrolled, so its size is bounded.
const TILE_INSTRUCTIONS: usize = 160;

/// A tile that transposes has a row for each lane, so only a short body can have one.
const LONGEST_TRANSPOSING_BODY: usize = 40;

/// A matrix of this size is not in the first caches.
const LARGE_BYTES: f64 = 256.0 * 1024.0;

/// A window this short is unrolled.
const SHORT_LOOP: f64 = 4.0;

pub struct Survey<'a, 'f> {
    nest: &'a Nest<'f>,
    pub lanes: usize,
    /// Outermost first.
    pub parallel: Vec<usize>,
    pub reduced: Vec<usize>,
    pub inputs: Vec<usize>,
}

/// The most rows in a tile, up to `most`. Tiles of equal size leave no thin remainder.
fn even(extent: f64, most: usize) -> usize {
    let (extent, most) = (extent.ceil() as usize, most.max(1));
    if extent > 8 * most {
        most
    } else {
        extent.div_ceil(extent.div_ceil(most))
    }
}

impl<'a, 'f> Survey<'a, 'f> {
    pub fn new(nest: &'a Nest<'f>, lanes: usize) -> Self {
        let (reduced, mut parallel): (Vec<_>, Vec<_>) =
            nest.active().partition(|&index| nest.loops[index].reduces);
        let step = |index| {
            nest.step(nest.outputs().start, index)
                .map(|step| nest.estimate(&step).abs() as u64)
        };
        parallel.sort_by_key(|&index| std::cmp::Reverse(step(index)));
        Self {
            nest,
            lanes,
            parallel,
            reduced,
            inputs: nest.used_inputs().collect(),
        }
    }

    /// Picks the loop that fills the lanes. If it is a reduction, it becomes the innermost.
    pub fn choose_vector(&mut self) -> usize {
        let reduced = self
            .reduced
            .iter()
            .rev()
            .filter(|_| self.nest.is_reorderable());
        let costs = self
            .parallel
            .iter()
            .rev()
            .chain(reduced)
            .map(|&index| (index, self.cost(index)));
        let Some((vector, _)) = costs.min_by(|left, right| left.1.total_cmp(&right.1)) else {
            (self.lanes, self.parallel) = (1, vec![self.nest.loops.len() - 1]);
            return self.parallel[0];
        };
        self.reduced.sort_by_key(|&index| index == vector);
        vector
    }

    pub fn volume<'i>(&self, loops: impl IntoIterator<Item = &'i usize>) -> f64 {
        loops
            .into_iter()
            .map(|&index| self.nest.extent(index))
            .product()
    }

    /// How many elements lie from the first that `loops` reach of an operand to the last.
    pub fn span<'i>(&self, operand: usize, loops: impl IntoIterator<Item = &'i usize>) -> f64 {
        let step = |index| {
            self.nest
                .step(operand, index)
                .map_or(1.0, |step| self.nest.estimate(&step).abs())
        };
        1.0 + loops
            .into_iter()
            .map(|&index| step(index) * (self.nest.extent(index) - 1.0))
            .sum::<f64>()
    }

    fn constant_step(&self, operand: usize, index: usize) -> Option<i128> {
        self.nest.step(operand, index)?.as_constant()
    }

    pub fn is_gathered(&self, operand: usize, vector: usize) -> bool {
        !matches!(self.constant_step(operand, vector), Some(0 | 1))
    }

    /// The longest loop along which an operand's elements are consecutive.
    pub fn unit_loop(&self, operand: usize) -> Option<usize> {
        let loops = self
            .nest
            .active()
            .filter(|&index| self.constant_step(operand, index) == Some(1));
        loops.max_by_key(|&index| self.nest.extent(index) as u64)
    }

    /// The loop along which a tile would take rows of a gathered operand, to transpose them.
    fn transposing_loop(&self, operand: usize, vector: usize) -> Option<usize> {
        let is_worthwhile = self.is_gathered(operand, vector)
            && self.nest.step(operand, vector).is_some()
            && self.parallel.contains(&vector)
            && self.nest.cost() <= LONGEST_TRANSPOSING_BODY;
        // Only the last reduction can be unrolled without changing their order.
        self.unit_loop(operand).filter(|index| {
            is_worthwhile
                && self.nest.extent(*index) > SHORT_LOOP
                && (self.parallel.contains(index) || self.reduced.last() == Some(index))
        })
    }

    /// How many points of the parallel loops read each element of an input.
    pub fn reuse(&self, input: usize) -> f64 {
        self.volume(
            self.parallel
                .iter()
                .filter(|&&index| !self.nest.depends(input, index)),
        )
    }

    pub fn can_pack(&self, input: usize, vector: usize) -> bool {
        self.nest
            .active()
            .all(|index| self.nest.step(input, index).is_some())
            && self
                .reduced
                .iter()
                .any(|&index| self.nest.depends(input, index))
            && self.parallel.contains(&vector)
            && self.nest.depends(input, vector)
            && self.reuse(input) > 1.0
    }

    /// Whether tiles of `width` would cut a large input into strips, which the CPU reads far more slowly than rows.
    pub fn has_long_rows(&self, vector: usize, width: usize) -> bool {
        let is_large = |&input: &usize| {
            self.constant_step(input, vector) == Some(1)
                && self.nest.depends(input, self.reduced[0])
                && self.volume([&vector, &self.reduced[0]])
                    * self.nest.operands[input].element.bytes() as f64
                    >= LARGE_BYTES
        };
        self.reduced.len() == 1
            && self.parallel.contains(&vector)
            && self.nest.extent(vector) >= 2.0 * width as f64
            && self.inputs.iter().any(is_large)
    }

    /// Whether all that `row` would read again of an input is more than the cache keeps.
    pub fn outgrows_cache(&self, input: usize, vector: usize, row: usize) -> bool {
        let is_batch = |index: usize| {
            self.parallel.contains(&index)
                && self
                    .inputs
                    .iter()
                    .all(|&other| self.nest.depends(other, index))
        };
        self.can_pack(input, vector)
            && !self.nest.depends(input, row)
            && self.nest.bytes(input, |index| {
                if is_batch(index) {
                    1.0
                } else {
                    self.nest.extent(index)
                }
            }) >= LARGE_BYTES
    }

    /// How many points share one load or store of an operand, which stays out of the reductions.
    fn sharing(&self, operand: usize) -> f64 {
        self.volume(
            self.reduced
                .iter()
                .rev()
                .take_while(|&&index| !self.nest.depends(operand, index)),
        )
    }

    /// The cost of each useful lane, if the loop `vector` fills them.
    fn cost(&self, vector: usize) -> f64 {
        let (nest, lanes) = (self.nest, self.lanes as f64);
        let (extent, is_across) = (nest.extent(vector), self.reduced.contains(&vector));
        // A dynamic extent may be short, and seldom fills its last vector.
        let is_dynamic = nest
            .in_whole_block(&nest.loops[vector].extent)
            .as_constant()
            .is_none();
        let vectors = (extent / lanes).ceil() * if is_dynamic { DYNAMIC_WASTE } else { 1.0 };
        let mut cost = ((nest.cost() as f64 - 1.0) / 2.0).max(1.0);
        for operand in self
            .inputs
            .iter()
            .copied()
            .chain(nest.outputs())
            .filter(|&operand| self.is_gathered(operand, vector))
        {
            let is_output = nest.outputs().contains(&operand);
            let each = match (
                self.transposing_loop(operand, vector),
                self.constant_step(operand, vector),
            ) {
                (_, Some(step @ 2..=MOST_PICKED_STEP)) if !is_output => step as f64 / 2.0,
                // The rows of an accumulating tile are too few to fill a transposition.
                (Some(_), _) if self.sharing(operand) > 1.0 => GATHER_COST / 2.0,
                (Some(across), _) => TRANSPOSE_COST * (lanes / nest.extent(across)).max(1.0),
                (None, _) => GATHER_COST * if is_output { 3.0 } else { 1.0 },
            };
            cost += each
                / if !is_output && self.can_pack(operand, vector) {
                    self.reuse(operand)
                } else {
                    self.sharing(operand)
                };
        }
        if is_across {
            let accumulated = (0..nest.starts.len())
                .filter(|&output| nest.accumulates(output))
                .count();
            // A dot product loads about twice as much for each result as an outer product does.
            cost += 0.2
                + accumulated as f64 * HORIZONTAL_COST
                    / (self.volume(&self.reduced) / extent * vectors);
        }
        cost * vectors * lanes / extent
    }

    /// The parallel loops along which some vector that is loaded stays the same, the best first.
    fn row_loops(&self, vector: usize) -> Vec<usize> {
        let saved = |index: usize| {
            let is_saved = |&&input: &&usize| {
                self.nest.depends(input, vector) && !self.nest.depends(input, index)
            };
            self.inputs.iter().filter(is_saved).count()
        };
        let rows = self
            .parallel
            .iter()
            .rev()
            .copied()
            .filter(|&index| index != vector && saved(index) > 0 && !self.reduced.is_empty());
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|&index| {
            std::cmp::Reverse((saved(index), self.nest.extent(index).min(8.0) as usize))
        });
        rows.truncate(if self.reduced.contains(&vector) { 2 } else { 1 });
        rows
    }

    /// How many cells a tile has along each loop.
    pub fn tile(&self, vector: usize, registers: usize) -> Vec<usize> {
        let nest = self.nest;
        let mut counts = vec![1; nest.loops.len()];
        let is_moved_each_time = |&operand: &usize| {
            self.sharing(operand) <= 1.0
                && (nest.outputs().contains(&operand) || !self.can_pack(operand, vector))
        };
        let mut operands = self
            .inputs
            .iter()
            .copied()
            .chain(nest.outputs())
            .filter(is_moved_each_time);
        if let Some(across) = operands.find_map(|operand| self.transposing_loop(operand, vector)) {
            counts[across] = self.lanes;
            return counts;
        }
        let accumulated = (0..nest.starts.len())
            .filter(|&output| nest.accumulates(output))
            .count();
        // A multiply-add needs no register of its own, but a longer body does.
        let free = (registers * 3 / 4).min(
            registers
                - registers / 8
                - if nest.cost() > 3 || nest.ops.iter().all(|op| !op.name().contains("mul")) {
                    SPARE_REGISTERS
                } else {
                    1
                },
        );
        let mut left = (free / accumulated.max(1))
            .min(TILE_INSTRUCTIONS / nest.cost())
            .max(1);
        let (rows, is_across) = (self.row_loops(vector), self.reduced.contains(&vector));
        let most = match rows.len() {
            0 if self.reduced.is_empty() || is_across => left.min(4),
            0 => left.min(8),
            1 if is_across => left.min(2),
            1 => left.isqrt().min(registers / 8),
            _ => 1,
        };
        counts[vector] = even(nest.extent(vector) / self.lanes as f64, most);
        left /= counts[vector];
        for row in rows {
            counts[row] = even(nest.extent(row), left.min(if is_across { 4 } else { 12 }));
            left /= counts[row];
        }
        let mut instructions = counts.iter().product::<usize>() * nest.cost();
        for &index in self.reduced.iter().rev().filter(|_| !is_across) {
            let Some(extent) = nest.loops[index]
                .extent
                .as_constant()
                .filter(|&extent| extent as f64 <= SHORT_LOOP)
            else {
                break;
            };
            instructions *= extent as usize;
            if instructions > 2 * TILE_INSTRUCTIONS {
                break;
            }
            counts[index] = extent as usize;
        }
        counts
    }
}
