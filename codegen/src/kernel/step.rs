//! Runs the body at each cell of a register tile, in the quickest form that the tile's data allow.

use super::Kernel;
use super::access::Loads;
use super::body::{Cell, Shared};
use super::cost::{LoopId, OperandId, PerOperand};
use super::extremes::{Watch, watched};
use super::lanes::Lanes;
use super::loops::Values;
use super::tile::{Position, Tile};
use super::windows::{ByLookup, Near, Spread, with_windows};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use typed_index_collections::ti_vec;

/// Each cell that runs beside others keeps its values in registers of its own.
const MOST_ABREAST: usize = 4;

/// One form of the code of a step, as far as it is emitted.
struct Step<'a, 'f> {
    kernel: &'a Kernel<'a, 'f>,
    builder: Builder<'f>,
    tile: &'a Tile<'f>,
    loads: Loads<'f>,
    shared: Shared<'f>,
    /// The index of each loop that the body counts, at each place along it.
    counters: FxHashMap<(LoopId, usize), Value<'f>>,
    windows: &'a ByLookup<'f, Near<'f>>,
    /// With this, minima and maxima are the bare instructions.
    watch: Option<Watch<'f>>,
    /// The vectors that the watch may pass over.
    covered: Vec<(OperandId, Position)>,
}

impl<'f> Kernel<'_, 'f> {
    /// Each of `cells` that the tile has, at each unrolled point of the reductions, with its number.
    fn points(&self, tile: &Tile<'f>, cells: &[Position]) -> (Vec<usize>, Vec<Position>) {
        let (vector, mut unrolled) = (self.schedule.vector, self.schedule.reduced.clone());
        unrolled.retain(|&index| index != vector);
        let (mut numbers, mut points) = (Vec::new(), Vec::new());
        for depth in tile.positions(&unrolled) {
            for (number, cell) in cells.iter().enumerate() {
                // The tail of a reduction across lanes has fewer vectors than there are accumulators.
                if cell[vector] < tile.counts[vector] {
                    numbers.push(number);
                    points.push(cell.keys().map(|each| cell[each] + depth[each]).collect());
                }
            }
        }
        (numbers, points)
    }

    /// Where the lanes of each lookup lie, at those of `points` that have all their lanes.
    fn spreads(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        points: &[Position],
        loads: &mut Loads<'f>,
    ) -> Result<Box<ByLookup<'f, Spread<'f>>>> {
        let mut spreads = Vec::<(_, Spread)>::new();
        for lookup in self.member.ops.iter().filter_map(|&op| self.lookup(op)) {
            for position in points.iter().filter(|it| self.tail_at(tile, it).is_none()) {
                let key = (
                    lookup,
                    self.load(builder, tile, lookup.table, position, loads)?,
                );
                if spreads.iter().all(|(known, _)| *known != key) {
                    let first = self.load_first_lane(builder, tile, lookup.table, position)?;
                    let positions = [first, self.vectors(builder).vector(key.1)?];
                    spreads.extend(self.spread(builder, lookup, positions)?.map(|it| (key, it)));
                }
            }
        }
        Ok(spreads.into())
    }

    /// Runs the body once for each cell, at each unrolled point of the reductions. Returns the next
    /// accumulators.
    pub(super) fn step(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        cells: &[Position],
        carried: &[Value<'f>],
    ) -> Values<'f> {
        let (mut loads, (_, points)) = (Loads::default(), self.points(tile, cells));
        for input in self.nest.inputs() {
            self.prefetch(builder, tile, input, &points)?;
        }
        if self.repays_watching() {
            let mut quick = Step::new(self, builder, tile);
            (quick.watch, quick.covered) = (Some(Watch::default()), self.covered(tile, &points));
            quick.run(cells, &[])?;
            let has_doubt = quick
                .watch
                .unwrap_or_default()
                .has_doubt(&self.vectors(builder))?;
            return builder.if_else(has_doubt, &[], |builder, has_doubt| match has_doubt {
                true => Step::new(self, builder, tile).run(cells, &[]),
                false => Ok(Vec::new()),
            });
        }
        let spreads = self.spreads(builder, tile, &points, &mut loads)?;
        let types = Vec::from_iter(carried.iter().map(|it| it.type_ref()));
        let run = |builder: &Builder<'f>, windows: &ByLookup<'f, Near<'f>>| {
            let mut step = Step::new(self, builder, tile);
            (step.loads, step.windows) = (loads.clone(), windows);
            step.run(cells, carried)
        };
        with_windows(&self.vectors(builder), &spreads, &types, &run)
    }
}

impl<'a, 'f> Step<'a, 'f> {
    fn new(kernel: &'a Kernel<'a, 'f>, builder: &Builder<'f>, tile: &'a Tile<'f>) -> Self {
        Self {
            kernel,
            builder: *builder,
            tile,
            loads: Loads::default(),
            shared: Shared::default(),
            counters: FxHashMap::default(),
            windows: &[],
            watch: None,
            covered: Vec::new(),
        }
    }

    fn run(&mut self, cells: &[Position], carried: &[Value<'f>]) -> Values<'f> {
        let (kernel, nest, body) = (
            self.kernel,
            self.kernel.nest,
            self.kernel.member.generic.body,
        );
        let (mut next, accumulated) = (carried.to_vec(), Vec::from_iter(nest.accumulated()));
        let slot = |output, number: usize| {
            let place = accumulated.iter().position(|&each| each == output)?;
            Some(place * cells.len() + number)
        };
        let mut stored: PerOperand<_> = ti_vec![Vec::new(); nest.operands.len()];
        let (numbers, points) = kernel.points(self.tile, cells);
        let abreast = self.cells_abreast();
        for (numbers, points) in numbers.chunks(abreast).zip(points.chunks(abreast)) {
            let mut running = Vec::new();
            for (&number, position) in numbers.iter().zip(points) {
                let arguments = nest.operands.keys().zip(body.arguments());
                let held = arguments.filter_map(|(operand, argument)| {
                    Some((argument, Lanes::Varying(next[slot(operand, number)?])))
                });
                running.push(self.cell(position, held.collect())?);
            }
            for op in body.ops() {
                for (cell, position) in running.iter_mut().zip(points) {
                    self.run_op(op, cell, position)?;
                }
            }
            for ((cell, &number), position) in running.iter().zip(numbers).zip(points) {
                for (output, mut value) in nest.outputs().zip(cell.yields(body)) {
                    let Some(slot) = slot(output, number) else {
                        stored[output].push((position.clone(), value));
                        continue;
                    };
                    if let Some(tail) = cell.tail
                        && nest.loops[kernel.schedule.vector].reduces
                    {
                        let before = Lanes::Varying(next[slot]);
                        value = cell.vectors.select(Lanes::Varying(tail), value, before)?;
                    }
                    next[slot] = cell.vectors.vector(value)?;
                }
            }
        }
        for output in nest.outputs() {
            kernel.store(&self.builder, self.tile, output, &stored[output])?;
        }
        Ok(next)
    }

    /// How many cells take turns on each op. A CPU holds few ops that wait, so it does best if each op
    /// comes long after those that it needs. In a reduction, the accumulators leave no registers for that.
    fn cells_abreast(&self) -> usize {
        let reduces = self.kernel.nest.reductions().next().is_some();
        if reduces || self.watch.is_some() {
            1
        } else {
            MOST_ABREAST
        }
    }

    /// The body at `position`, which starts with the accumulators in `values`.
    fn cell(
        &mut self,
        position: &Position,
        mut values: FxHashMap<Value<'f>, Lanes<'f>>,
    ) -> Result<Cell<'a, 'f>> {
        if let Some((comparison, truth)) = self.tile.decided {
            values.insert(
                comparison.result()?,
                Lanes::Uniform(self.builder.truth(truth)?),
            );
        }
        let (kernel, mut indices) = (self.kernel, FxHashMap::default());
        for &index in &kernel.nest.body.counted {
            let value = match self.counters.entry((index, position[index])) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let count =
                        kernel.index_at(index, position) + kernel.nest.shifts[index].clone();
                    *new.insert(kernel.scalar(&self.builder, self.tile, &count)?)
                }
            };
            if index == kernel.schedule.vector {
                indices.insert(index, Lanes::Consecutive(value));
            } else {
                indices.insert(index, Lanes::Uniform(value));
            }
        }
        Ok(Cell {
            kernel,
            vectors: kernel.vectors(&self.builder),
            indices,
            tail: kernel.tail_at(self.tile, position).map(|tail| tail.mask),
            values,
            windows: self.windows,
            is_watched: self.watch.is_some(),
        })
    }

    /// Loads the elements that `op` is the first to use, and runs it.
    fn run_op(&mut self, op: Op<'f>, cell: &mut Cell<'a, 'f>, position: &Position) -> Result<()> {
        let kernel = self.kernel;
        for value in op.used_values() {
            if let Some(operand) = kernel.member.operand_of(value)
                && let Entry::Vacant(new) = cell.values.entry(value)
            {
                let start = kernel.nest.operands[operand].start;
                new.insert(kernel.load(
                    &self.builder,
                    self.tile,
                    start,
                    position,
                    &mut self.loads,
                )?);
            }
        }
        cell.run(op, None, &mut self.shared)?;
        if let Some(watch) = &mut self.watch {
            let is_covered = |input| self.covered.contains(&(input, position.clone()));
            for value in
                watched(op).filter(|&it| !kernel.member.operand_of(it).is_some_and(is_covered))
            {
                watch.look_at(&cell.vectors, cell.look_up(value))?;
            }
        }
        Ok(())
    }
}
