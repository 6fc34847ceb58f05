//! Emits one register tile: its accumulators stay in registers while the reductions run.

use super::Kernel;
use super::access::Loads;
use super::body::{Cell, Shared};
use super::lanes::{Lanes, Tail};
use super::loops::Values;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::combiner;
use rustc_hash::FxHashMap;

/// The state of the loops that enclose some code.
#[derive(Clone)]
pub struct Tile<'f> {
    /// For each loop: the iterations to run, those in a whole tile, where this tile starts, and how
    /// many rows or vectors it has.
    pub ranges: Vec<[Value<'f>; 2]>,
    pub widths: Vec<usize>,
    pub origins: Vec<Value<'f>>,
    pub counts: Vec<usize>,
    /// The lanes of the last vector that are inside the loop.
    pub tail: Option<Tail<'f>>,
    /// The pointer and offset of each operand. A packed one has those of its panel.
    pub places: Vec<(Value<'f>, Quantity)>,
    pub packed: bool,
    /// Whether an earlier panel or part has left partial results in the outputs.
    pub resumes: Option<Value<'f>>,
}

/// The position of a cell in its tile: a row or a vector along each loop.
pub type Position = Vec<usize>;

impl<'f> Kernel<'_, 'f> {
    fn accumulated(&self) -> Vec<usize> {
        (0..self.nest.starts.len())
            .filter(|&output| self.nest.accumulates(output))
            .collect()
    }

    /// Loads the accumulators, runs the reductions on them, and stores them.
    pub(super) fn register_tile(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Values<'f> {
        let (nest, schedule, vectors) = (self.nest, self.schedule, self.vectors(builder));
        let (mut tile, is_across) = (tile.clone(), nest.loops[schedule.vector].reduces);
        if is_across {
            tile.counts[schedule.vector] = schedule.widths[schedule.vector] / schedule.lanes;
        }
        // The vector loop is last, so the accumulators that are combined lie side by side.
        let others = schedule
            .outer
            .iter()
            .chain(&schedule.inner)
            .copied()
            .filter(|&index| index != schedule.vector);
        let cells = positions(&tile, &others.chain([schedule.vector]).collect::<Vec<_>>());
        let mut initial = Vec::new();
        for output in self.accumulated() {
            initial.extend(self.initial(builder, &tile, output, &cells)?);
        }
        let totals = self.tiles(
            builder,
            &schedule.reduced,
            &tile,
            &initial,
            &mut |builder, tile, carried| self.step(builder, tile, &cells, carried),
        )?;
        for (output, totals) in self
            .accumulated()
            .into_iter()
            .zip(totals.chunks(cells.len()))
        {
            let group = if is_across {
                tile.counts[schedule.vector]
            } else {
                1
            };
            let total = |(position, totals): (&Position, &[Value<'f>])| {
                let Some((combiner, _)) = combiner(&nest.generic, output).filter(|_| is_across)
                else {
                    return Ok((position.clone(), Lanes::Varying(totals[0])));
                };
                let combine =
                    |left, right: &Value<'f>| self.combine(builder, combiner, [left, *right]);
                let lanes =
                    vectors.fold(totals[1..].iter().try_fold(totals[0], combine)?, combine)?;
                let of = lanes.type_ref();
                let start = self.starting(builder, &tile, output, &[of], |builder, operand| {
                    let start = self.load(builder, &tile, operand, position, &mut Loads::default());
                    Ok(vec![start?.value()])
                })?;
                Ok((position.clone(), Lanes::Uniform(combine(start[0], &lanes)?)))
            };
            let stored = cells
                .iter()
                .step_by(group)
                .zip(totals.chunks(group))
                .map(total)
                .collect::<Result<Vec<_>>>()?;
            self.store(builder, &tile, nest.outputs().start + output, &stored)?;
        }
        Ok(Vec::new())
    }

    fn combine(
        &self,
        builder: &Builder<'f>,
        combiner: Op<'f>,
        sides: [Value<'f>; 2],
    ) -> Result<Value<'f>> {
        super::math::expand(builder, self.target, combiner, &sides)?
            .map_or_else(|| builder.apply(combiner.name(), &sides), Ok)
    }

    /// What the accumulators of an output start from.
    fn initial(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        output: usize,
        cells: &[Position],
    ) -> Values<'f> {
        let (nest, vectors) = (self.nest, self.vectors(builder));
        let element = nest.operands[nest.outputs().start + output].element;
        if let Some((_, identity)) = combiner(&nest.generic, output)
            && nest.loops[self.schedule.vector].reduces
        {
            return Ok(vec![vectors.splat(identity, element)?; cells.len()]);
        }
        let types = vec![vectors.of(builder.element_type(element))?; cells.len()];
        self.starting(builder, tile, output, &types, |builder, operand| {
            let mut loads = Loads::default();
            let load = |position| {
                let loaded = self.load(builder, tile, operand, position, &mut loads)?;
                self.vectors(builder).vector(loaded)
            };
            cells.iter().map(load).collect()
        })
    }

    /// What `load` gives of the operand that holds the results of `output` so far.
    fn starting(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        output: usize,
        types: &[TypeRef<'f>],
        load: impl Fn(&Builder<'f>, usize) -> Values<'f>,
    ) -> Values<'f> {
        let (start, own) = (self.nest.starts[output], self.nest.outputs().start + output);
        match tile.resumes.filter(|_| start != own) {
            Some(resumes) => builder.if_else(resumes, types, |builder, resumes| {
                load(builder, if resumes { own } else { start })
            }),
            None => load(builder, start),
        }
    }

    /// Runs the body once for each cell, at each unrolled point of the reductions. Returns the next
    /// accumulators.
    fn step(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        cells: &[Position],
        carried: &[Value<'f>],
    ) -> Values<'f> {
        let (nest, vector, vectors) = (self.nest, self.schedule.vector, self.vectors(builder));
        let (mut shared, mut loads, mut indices) =
            (Shared::default(), Loads::default(), FxHashMap::default());
        let (mut next, accumulated) = (carried.to_vec(), self.accumulated());
        let mut stored = vec![Vec::new(); nest.starts.len()];
        let unrolled: Vec<_> = self
            .schedule
            .reduced
            .iter()
            .copied()
            .filter(|&index| index != vector)
            .collect();
        // The tail of a reduction across lanes has fewer vectors than there are accumulators.
        let inside = || {
            cells
                .iter()
                .enumerate()
                .filter(|(_, position)| position[vector] < tile.counts[vector])
        };
        let points: Vec<(usize, Position)> = positions(tile, &unrolled)
            .iter()
            .flat_map(|depth| {
                inside().map(move |(cell, position)| {
                    (
                        cell,
                        position
                            .iter()
                            .zip(depth)
                            .map(|(left, right)| left + right)
                            .collect(),
                    )
                })
            })
            .collect();
        for input in nest.used_inputs() {
            self.prefetch(
                builder,
                tile,
                input,
                &points
                    .iter()
                    .map(|(_, position)| position.clone())
                    .collect::<Vec<_>>(),
            )?;
        }
        for (cell, position) in points {
            let slot = |output| {
                accumulated
                    .iter()
                    .position(|&each| each == output)
                    .map(|place| place * cells.len() + cell)
            };
            let mut values = FxHashMap::default();
            for (operand, argument) in nest
                .generic
                .body
                .arguments()
                .enumerate()
                .filter(|(_, argument)| !argument.is_unused())
            {
                let output = operand.checked_sub(nest.outputs().start);
                let value = match output.and_then(slot) {
                    Some(slot) => Lanes::Varying(next[slot]),
                    None => self.load(
                        builder,
                        tile,
                        output.map_or(operand, |output| nest.starts[output]),
                        &position,
                        &mut loads,
                    )?,
                };
                values.insert(argument, value);
            }
            let mut index = |index: usize| -> Result<_> {
                let value = match indices.get(&(index, position[index])) {
                    Some(&value) => value,
                    None => self.scalar(
                        builder,
                        tile,
                        &(Quantity::index(index)
                            + nest.shifts[index].clone()
                            + self.distance(&position, index).into()),
                    )?,
                };
                indices.insert((index, position[index]), value);
                Ok(if index == vector {
                    Lanes::Consecutive(value)
                } else {
                    Lanes::Uniform(value)
                })
            };
            let counted = nest.ops.iter().filter_map(|op| op.loop_index());
            let indices = counted
                .map(|counted| Ok((counted, index(counted)?)))
                .collect::<Result<_>>()?;
            let tail = self.tail_at(tile, &position).map(|tail| tail.mask);
            let yields = Cell {
                kernel: self,
                vectors,
                indices,
                tail,
                values,
                shared: &mut shared,
            }
            .run(nest.generic.body, None)?;
            for (output, mut value) in yields.into_iter().enumerate() {
                let Some(slot) = slot(output) else {
                    stored[output].push((position.clone(), value));
                    continue;
                };
                if let Some(tail) = tail.filter(|_| nest.loops[vector].reduces) {
                    value =
                        vectors.select(Lanes::Varying(tail), value, Lanes::Varying(next[slot]))?;
                }
                next[slot] = vectors.vector(value)?;
            }
        }
        for (output, cells) in nest.outputs().zip(&stored) {
            self.store(builder, tile, output, cells)?;
        }
        Ok(next)
    }
}

/// Every cell of `tile` along the loops `indices`, the last of which changes fastest.
pub fn positions(tile: &Tile, indices: &[usize]) -> Vec<Position> {
    let along = |positions: Vec<Position>, &index: &usize| {
        let moved = |position: Position| {
            (0..tile.counts[index])
                .map(move |step| [&position[..index], &[step], &position[index + 1..]].concat())
        };
        positions.into_iter().flat_map(moved).collect()
    };
    indices.iter().fold(vec![vec![0; tile.counts.len()]], along)
}
