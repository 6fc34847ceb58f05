//! What each choice of vector loop would cost, and the register tile and packing that suit it.

use super::{LoopId, Nest, OperandId, PerLoop};
use crate::target::Target;
use opsmith_builder::model::Element;
use std::cmp::Reverse;
use typed_index_collections::ti_vec;

/// How many loads of consecutive elements it costs to gather a vector, and to transpose one.
const GATHER_COST: f64 = 24.0;
const TRANSPOSE_COST: f64 = 3.0;

/// The same, to shuffle a vector in among others.
const INTERLEAVE_COST: f64 = 1.0;

/// The greatest step at which it pays to load everything between the lanes and pick them out.
pub const MOST_PICKED_STEP: i128 = 4;

/// The greatest step at which a tile's vectors are shuffled together, and stored as consecutive elements.
pub const MOST_INTERLEAVED: i128 = 8;

/// What it costs to combine the lanes of one accumulator.
const HORIZONTAL_COST: f64 = 10.0;

/// A dynamic extent may be short, and seldom fills its last vector.
const DYNAMIC_WASTE: f64 = 1.125;

const SPARE_REGISTERS: usize = 4;

/// How many vectors an elementwise tile may store, and how many planes it may write side by side.
const MOST_RESULTS: usize = 8;
const MOST_PLANES: usize = 4;

/// A tile's code is unrolled, so its size is bounded.
const TILE_INSTRUCTIONS: usize = 160;

/// A tile that transposes has a row for each lane, so only a short body can have one.
const LONGEST_TRANSPOSING_BODY: usize = 40;

/// A longer body has enough arithmetic to repay its gathers.
const LONGEST_SPARSE_BODY: usize = 12;

/// A body of this many instructions has a function such as `exp`.
const SHORTEST_CHAIN: usize = 10;

/// An operand this small stays in the first-level cache as it is.
pub const RESIDENT_BYTES: f64 = 16.0 * 1024.0;

/// A matrix of this size is not in the first caches.
const LARGE_BYTES: f64 = 256.0 * 1024.0;

/// A window this short is unrolled.
const SHORT_LOOP: f64 = 4.0;

/// The vector registers of a CPU.
#[derive(Clone, Copy)]
pub struct Registers {
    pub count: usize,
    pub bytes: usize,
}

impl Registers {
    pub fn of(target: &Target) -> Self {
        let (count, bytes) = target.vector_registers();
        Self { count, bytes }
    }

    /// How many elements of this size lie side by side in the tile of a contraction.
    pub fn tile_width(self, element_bytes: usize) -> usize {
        self.count / 8 * self.bytes / element_bytes
    }
}

pub struct Survey<'a> {
    nest: &'a Nest,
    registers: Registers,
    /// The bytes that each lane needs.
    pub widest: usize,
    pub lanes: usize,
    /// Outermost first.
    pub parallel: Vec<LoopId>,
    pub reduced: Vec<LoopId>,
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

/// Those of `loops`, each with its step and its count, that together reach each of the first `length`
/// elements once. The innermost comes first.
pub fn filling_loops(length: i128, loops: Vec<(LoopId, i128, i128)>) -> Option<Vec<LoopId>> {
    let (mut filling, mut filled) = (Vec::new(), 1);
    while filled < length {
        let continues = |&&(_, step, count): &&(LoopId, i128, i128)| step == filled && count > 1;
        let &(index, _, count) = loops.iter().find(continues)?;
        filling.push(index);
        filled *= count;
    }
    (filled == length).then_some(filling)
}

impl<'a> Survey<'a> {
    pub fn new(nest: &'a Nest, registers: Registers) -> Self {
        let (reduced, mut parallel): (Vec<_>, Vec<_>) =
            nest.active().partition(|&index| nest.loops[index].reduces);
        parallel.sort_by_key(|&index| {
            let step = nest.step(nest.first_output(), index);
            Reverse(step.map(|step| nest.estimate(&step).abs() as u64))
        });
        Self {
            nest,
            registers,
            widest: registers.bytes,
            lanes: 1,
            parallel,
            reduced,
        }
    }

    /// Picks the loop that fills the lanes. If it is a reduction, it becomes the innermost.
    pub fn choose_vector(&mut self) -> LoopId {
        let mut candidates = Vec::from_iter(self.parallel.iter().rev().copied());
        // Lanes gain a row of a sparse matrix nothing: each is loaded by itself, and then they are combined.
        let is_sparse = self.parallel.is_empty()
            && self.nest.body.looks_up
            && self.nest.body.cost <= LONGEST_SPARSE_BODY;
        if self.nest.is_reorderable() && !is_sparse {
            candidates.extend(self.reduced.iter().rev());
        }
        let costs = candidates.into_iter().map(|index| {
            self.fit_lanes(index);
            (index, self.cost(index) * self.widest as f64)
        });
        let Some((vector, _)) = costs.min_by(|left, right| left.1.total_cmp(&right.1)) else {
            let spare = self.nest.loops.last_key().expect("there is a spare loop");
            (self.lanes, self.parallel) = (1, vec![spare]);
            return spare;
        };
        self.reduced.sort_by_key(|&index| index == vector);
        self.fit_lanes(vector);
        vector
    }

    /// Positions and inputs that stay the same in all lanes do not make the lanes any wider.
    fn fit_lanes(&mut self, vector: LoopId) {
        let nest = self.nest;
        let fills = |&operand: &OperandId| {
            nest.is_output(operand)
                || nest.depends(operand, vector) && nest.operands[operand].element != Element::Index
        };
        let bytes = |operand: OperandId| nest.operands[operand].element.bytes();
        let is_dense = |index| {
            let moves_by_one = |operand| matches!(nest.static_step(operand, index), Some(0 | 1));
            // A tail of bytes is slow, and only a dynamic loop ends in a whole tile.
            let fills = nest
                .static_extent(index)
                .is_none_or(|it| it % self.registers.bytes as i128 == 0);
            fills && nest.used().all(moves_by_one)
        };
        let streams = nest.reductions().next().is_none() && is_dense(vector);
        let streams_bytes = streams && nest.body.widest <= 1;
        let narrowest = match (nest.body.has_floats, streams_bytes) {
            (true, _) => 4,
            (false, true) => 1,
            (false, false) => 2,
        };
        self.widest = nest
            .used()
            .filter(fills)
            .map(bytes)
            .fold(narrowest, usize::max);
        self.lanes = self.registers.bytes / self.widest;
        // Two registers become one of bytes in as many ops as one becomes half.
        let narrows =
            (self.widest, nest.body.widest) == (2, 2) && nest.outputs().all(|it| bytes(it) == 1);
        if streams && narrows {
            self.lanes *= 2;
        }
    }

    pub fn is_gathered(&self, operand: OperandId, vector: LoopId) -> bool {
        !matches!(self.nest.static_step(operand, vector), Some(0 | 1))
    }

    /// The longest loop along which an operand's elements are consecutive.
    pub fn unit_loop(&self, operand: OperandId) -> Option<LoopId> {
        let is_unit = |&index: &_| self.nest.static_step(operand, index) == Some(1);
        let loops = self.nest.active().filter(is_unit);
        loops.max_by_key(|&index| self.nest.trips(index) as u64)
    }

    /// The loop along which a tile would take rows of a gathered operand, to transpose them.
    fn transposing_loop(&self, operand: OperandId, vector: LoopId) -> Option<LoopId> {
        let is_worthwhile = self.is_gathered(operand, vector)
            && self.nest.step(operand, vector).is_some()
            && self.parallel.contains(&vector)
            && self.nest.body.cost <= LONGEST_TRANSPOSING_BODY;
        // Only the last reduction can be unrolled without changing their order.
        self.unit_loop(operand).filter(|index| {
            is_worthwhile
                && self.nest.trips(*index) > SHORT_LOOP
                && (self.parallel.contains(index) || self.reduced.last() == Some(index))
        })
    }

    /// The short loops that fill the gaps between the lanes of an output, if a tile can cover them.
    fn interleaved_loops(&self, operand: OperandId, vector: LoopId) -> Option<Vec<LoopId>> {
        let (nest, step) = (self.nest, self.nest.static_step(operand, vector)?);
        let is_fit = nest.is_output(operand)
            && self.reduced.is_empty()
            && (2..=MOST_INTERLEAVED).contains(&step)
            && nest.body.cost * step as usize <= 2 * TILE_INSTRUCTIONS;
        let short = nest.active().filter_map(|index| {
            let step = nest.static_step(operand, index)?;
            Some((index, step, nest.static_extent(index)?))
        });
        filling_loops(step, short.collect()).filter(|_| is_fit)
    }

    /// How many points of the parallel loops read each element of an input.
    fn reuse(&self, input: OperandId) -> f64 {
        let (nest, parallel) = (self.nest, self.parallel.iter().copied());
        nest.volume(parallel.filter(|&index| !nest.depends(input, index)))
    }

    /// How many points share one load or store of an operand, which stays out of the reductions.
    fn sharing(&self, operand: OperandId) -> f64 {
        let (nest, reduced) = (self.nest, self.reduced.iter().rev().copied());
        nest.volume(reduced.take_while(|&index| !nest.depends(operand, index)))
    }

    pub fn can_pack(&self, operand: OperandId, vector: LoopId) -> bool {
        let nest = self.nest;
        !nest.is_output(operand)
            && nest
                .active()
                .all(|index| nest.step(operand, index).is_some())
            && nest.reductions().any(|index| nest.depends(operand, index))
            && self.parallel.contains(&vector)
            && nest.depends(operand, vector)
            && self.reuse(operand) > 1.0
    }

    /// Whether a copy of an input is worth making, for tiles of `height` rows that are `width` long.
    pub fn repays_packing(
        &self,
        input: OperandId,
        vector: LoopId,
        width: usize,
        height: usize,
    ) -> bool {
        let nest = self.nest;
        let mut loops = [&self.reduced[..], &[vector]].concat();
        loops.retain(|&index| nest.depends(input, index));
        let reach = |&index: &LoopId| {
            let step = nest.step(input, index);
            step.map_or(1.0, |step| nest.estimate(&step).abs()) * (nest.trips(index) - 1.0)
        };
        // How many elements lie from the first that those loops read to the last, and how many they read.
        let span = 1.0 + loops.iter().map(reach).sum::<f64>();
        let volume = nest.volume(loops);
        let is_scattered = span > volume.min(2.0 * volume * width as f64 / nest.trips(vector));
        let is_resident = self.widest as f64 * span <= RESIDENT_BYTES;
        let tiles = self.reuse(input) / height as f64;
        self.is_gathered(input, vector) || tiles >= 4.0 && !is_resident && is_scattered
    }

    /// Whether tiles of `width` would cut a large input into strips, which the CPU reads far more slowly than rows.
    pub fn has_long_rows(&self, vector: LoopId, width: usize) -> bool {
        let (nest, &[reduced]) = (self.nest, &self.reduced[..]) else {
            return false;
        };
        let is_large = |input: OperandId| {
            let bytes = nest.operands[input].element.bytes() as f64;
            nest.static_step(input, vector) == Some(1)
                && nest.depends(input, reduced)
                && nest.volume([vector, reduced]) * bytes >= LARGE_BYTES
        };
        self.parallel.contains(&vector)
            && nest.trips(vector) >= 2.0 * width as f64
            && nest.inputs().any(is_large)
    }

    /// Whether what one batch reads of an input is more than the cache keeps.
    pub fn outgrows_cache(&self, input: OperandId) -> bool {
        let nest = self.nest;
        let is_batch = |index| {
            self.parallel.contains(&index) && nest.inputs().all(|each| nest.depends(each, index))
        };
        let trips = |index| {
            if is_batch(index) {
                1.0
            } else {
                nest.trips(index)
            }
        };
        nest.bytes_in(input, trips) >= LARGE_BYTES
    }

    /// What it costs to load or store one vector of an operand whose lanes are not consecutive.
    fn gathering_cost(&self, operand: OperandId, vector: LoopId) -> f64 {
        let (nest, is_output) = (self.nest, self.nest.is_output(operand));
        let step = nest.static_step(operand, vector);
        if self.interleaved_loops(operand, vector).is_some() {
            return INTERLEAVE_COST;
        }
        match (self.transposing_loop(operand, vector), step) {
            (_, Some(-1)) if !is_output => INTERLEAVE_COST,
            (_, Some(step @ 2..=MOST_PICKED_STEP)) if !is_output => step as f64 / 2.0,
            // The rows of an accumulating tile are too few to fill a transposition.
            (Some(_), _) if self.sharing(operand) > 1.0 => GATHER_COST / 2.0,
            (Some(across), _) => TRANSPOSE_COST * (self.lanes as f64 / nest.trips(across)).max(1.0),
            (None, _) => GATHER_COST * if is_output { 3.0 } else { 1.0 },
        }
    }

    /// Whether each lane of an operand takes a load or a store of its own, at each point.
    pub fn goes_by_lane(&self, operand: OperandId, vector: LoopId) -> bool {
        self.is_gathered(operand, vector)
            && self.gathering_cost(operand, vector) >= GATHER_COST * self.sharing(operand)
    }

    /// The cost of each useful lane, if the loop `vector` fills them.
    fn cost(&self, vector: LoopId) -> f64 {
        let (nest, lanes, trips) = (self.nest, self.lanes as f64, self.nest.trips(vector));
        let extent = nest.in_whole_block(&nest.extent(vector));
        let mut vectors = (trips / lanes).ceil();
        if extent.as_constant().is_none() {
            vectors *= DYNAMIC_WASTE;
        }
        let mut cost = ((nest.body.cost as f64 - 1.0) / 2.0).max(1.0);
        for operand in nest.used().filter(|&each| self.is_gathered(each, vector)) {
            let uses = if self.can_pack(operand, vector) {
                self.reuse(operand)
            } else {
                self.sharing(operand)
            };
            cost += self.gathering_cost(operand, vector) / uses;
        }
        if self.reduced.contains(&vector) {
            let steps = nest.volume(self.reduced.iter().copied()) / trips * vectors;
            // A dot product loads about twice as much for each result as an outer product does.
            cost += 0.2 + nest.accumulated().count() as f64 * HORIZONTAL_COST / steps;
        }
        cost * vectors * lanes / trips
    }

    /// The parallel loops along which some vector that is loaded stays the same, the best first.
    fn row_loops(&self, vector: LoopId) -> Vec<LoopId> {
        let nest = self.nest;
        let saved = |index| {
            let is_saved = |&input: &_| nest.depends(input, vector) && !nest.depends(input, index);
            nest.inputs().filter(is_saved).count()
        };
        let mut rows = Vec::from_iter(self.parallel.iter().rev().copied());
        let has_use = !self.reduced.is_empty() || nest.body.looks_up;
        rows.retain(|&index| saved(index) > 0 && has_use);
        rows.sort_by_key(|&index| Reverse((saved(index), nest.trips(index).min(8.0) as usize)));
        rows.truncate(if self.reduced.contains(&vector) { 2 } else { 1 });
        rows
    }

    /// The loop over a few long planes, if an elementwise op has just that, and one row serves them all.
    /// Memory is faster if they stream side by side.
    fn planes(&self, vector: LoopId) -> Option<LoopId> {
        let (nest, &[planes, along], []) = (self.nest, &self.parallel[..], &self.reduced[..])
        else {
            return None;
        };
        let is_shared = |input| nest.depends(input, vector) && !nest.depends(input, planes);
        let are_few = nest
            .static_extent(planes)
            .is_some_and(|it| it <= MOST_PLANES as i128);
        let are_long = nest.trips(vector) >= (2 * self.lanes) as f64;
        (along == vector && are_few && are_long && nest.inputs().any(is_shared)).then_some(planes)
    }

    /// How many cells the registers and the size of the code allow a tile.
    fn most_cells(&self) -> usize {
        let (registers, body) = (self.registers.count, &self.nest.body);
        // A multiply-add needs no register of its own, but a longer body does.
        let is_multiply_add = body.cost <= 3 && body.multiplies;
        let spare = if is_multiply_add { 1 } else { SPARE_REGISTERS };
        let free = (registers * 3 / 4).min(registers - registers / 8 - spare);
        let accumulators = self.nest.accumulated().count().max(1);
        (free / accumulators)
            .min(TILE_INSTRUCTIONS / body.cost)
            .max(1)
    }

    /// How many cells a tile has along each loop.
    pub fn tile(&self, vector: LoopId) -> PerLoop<usize> {
        let nest = self.nest;
        let mut counts: PerLoop<_> = ti_vec![1; nest.loops.len()];
        let mut outputs = nest.outputs();
        if let Some(short) = outputs.find_map(|output| self.interleaved_loops(output, vector)) {
            for index in short {
                counts[index] = nest.trips(index) as usize;
            }
            let most = self.most_cells() / counts.iter().product::<usize>();
            counts[vector] = even(nest.trips(vector) / self.lanes as f64, most.min(4));
            return counts;
        }
        let across = nest
            .used()
            .filter(|&operand| self.sharing(operand) <= 1.0 && !self.can_pack(operand, vector))
            .find_map(|operand| self.transposing_loop(operand, vector));
        if let Some(across) = across {
            counts[across] = self.lanes;
            return counts;
        }
        let mut left = self.most_cells();
        if let Some(planes) = self.planes(vector).filter(|_| left >= 2 * MOST_PLANES) {
            // Two vectors use up a line of the cache, which the other planes may push out.
            (counts[planes], counts[vector]) = (nest.trips(planes) as usize, 2);
            return counts;
        }
        let (rows, is_across) = (self.row_loops(vector), self.reduced.contains(&vector));
        let most = match rows.len() {
            0 if self.reduced.is_empty() => {
                // Each result waits in a register until the tile is stored.
                let registers = self.lanes * self.widest / self.registers.bytes;
                left.min(4).min(MOST_RESULTS / nest.outputs().count()) / registers.max(1)
            }
            0 if is_across || nest.volume(self.reduced.iter().copied()) <= SHORT_LOOP => {
                left.min(4)
            }
            0 => left.min(8),
            1 if is_across => left.min(2),
            // The rows share the work on the positions. Each lookup has much code, so they are few.
            1 if self.reduced.is_empty() => {
                left = left.min(4);
                1
            }
            1 => left.isqrt().min(self.registers.count / 8),
            _ => 1,
        };
        counts[vector] = even(nest.trips(vector) / self.lanes as f64, most);
        left /= counts[vector];
        for row in rows {
            counts[row] = even(nest.trips(row), left.min(if is_across { 4 } else { 12 }));
            left /= counts[row];
        }
        self.unroll_windows(vector, &mut counts);
        counts
    }

    /// How many vectors of a tile that is `width` long run as one. A long chain of float ops waits for
    /// each result, and the CPU looks too few instructions ahead to start on the next vectors meanwhile.
    pub fn joined_vectors(&self, vector: LoopId, width: usize) -> usize {
        let (nest, body) = (self.nest, &self.nest.body);
        let is_chain = body.has_floats && !body.looks_up && body.cost >= SHORTEST_CHAIN;
        // AVX-512 has instructions for `exp` and `ln` that take just one register.
        let is_dense =
            self.registers.bytes < 64 && nest.used().all(|each| !self.is_gathered(each, vector));
        let extent = nest.in_whole_block(&nest.extent(vector)).as_constant();
        let Some(extent) = extent.filter(|_| is_chain && is_dense) else {
            return 1;
        };
        let fits = |&count: &usize| {
            let lanes = count * self.lanes;
            let has_little_tail = extent % lanes as i128 == 0 || extent > 16 * lanes as i128;
            width.is_multiple_of(lanes) && has_little_tail
        };
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    /// Whether unrolling the window `index` would let rows share elements that no register is left to keep.
    fn slides_past_registers(
        &self,
        index: LoopId,
        vector: LoopId,
        counts: &PerLoop<usize>,
    ) -> bool {
        let cells: usize = self.parallel.iter().map(|&each| counts[each]).product();
        let mut rows = self
            .parallel
            .iter()
            .filter(|&&row| row != vector && counts[row] > 1);
        let slides = |row: &LoopId| {
            let mut subscripts = self.nest.operands.iter().flat_map(|it| &it.subscripts);
            subscripts.any(|subscript| row.occurs_in(subscript) && index.occurs_in(subscript))
        };
        cells + SPARE_REGISTERS >= self.registers.count && rows.any(slides)
    }

    /// Gives a tile all of the innermost reductions, as long as they are short. Beside a reduction across
    /// lanes, that pays only where it makes an index of the body a constant.
    fn unroll_windows(&self, vector: LoopId, counts: &mut PerLoop<usize>) {
        let mut instructions = counts.iter().product::<usize>() * self.nest.body.cost;
        for &index in self.reduced.iter().rev().filter(|&&index| index != vector) {
            if self.reduced.contains(&vector) && !self.nest.body.counted.contains(&index) {
                break;
            }
            if self.slides_past_registers(index, vector, counts) {
                break;
            }
            let extent = self.nest.static_extent(index);
            let Some(extent) = extent.filter(|&extent| extent as f64 <= SHORT_LOOP) else {
                break;
            };
            instructions *= extent as usize;
            if instructions > 2 * TILE_INSTRUCTIONS {
                break;
            }
            counts[index] = extent as usize;
        }
    }
}
