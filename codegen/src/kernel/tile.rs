//! Emits one register tile: the address of each cell, and accumulators that stay in registers.

use super::Kernel;
use super::body::{Cell, Shared};
use super::lanes::Lanes;
use super::loops::Values;
use super::nest::lane_element;
use crate::lower::frame::RawMemory;
use crate::symbols::Symbols;
use opsmith_builder::model::quantity::{Quantity, Step, Variable};
use opsmith_builder::model::{Constant, Element, Function};
use opsmith_builder::{Builder, Result, Value};
use rustc_hash::FxHashMap;

/// The state of the loops that enclose some code.
#[derive(Clone)]
pub struct Tile<'f> {
    /// For each loop: the iterations to run, where this tile starts, and how many rows or vectors
    /// it has.
    pub ranges: Vec<[Value<'f>; 2]>,
    pub origins: Vec<Value<'f>>,
    pub counts: Vec<usize>,
    /// The lanes of the last vector that are inside the loop.
    pub tail: Option<Value<'f>>,
    /// The pointer and offset of each operand. A packed one has those of its panel.
    pub places: Vec<(Value<'f>, Quantity)>,
    pub packed: bool,
}

/// The position of a cell in its tile: a row or a vector along each loop.
type Position = Vec<usize>;

impl<'f> Kernel<'_, 'f> {
    pub(super) fn element(&self, operand: usize) -> Element {
        self.nest
            .generic
            .body
            .arguments()
            .nth(operand)
            .and_then(lane_element)
            .unwrap_or(Element::I8)
    }

    /// `quantity` at the origin of `tile`.
    pub(super) fn scalar(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        quantity: &Quantity,
    ) -> Result<Value<'f>> {
        builder.quantity(quantity, |variable| {
            value_of(&self.symbols, &tile.origins, variable)
        })
    }

    /// How far along the loop `index` the cell at `position` is from the origin.
    fn distance(&self, position: &Position, index: usize) -> i128 {
        (position[index]
            * if index == self.schedule.vector {
                self.schedule.lanes
            } else {
                1
            }) as i128
    }

    fn offset_at(&self, offset: &Quantity, position: &Position) -> Quantity {
        offset.substitute(|variable| {
            Quantity::from(variable)
                .as_index()
                .map(|index| Quantity::index(index) + self.distance(position, index).into())
        })
    }

    pub(super) fn address(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: usize,
        position: &Position,
    ) -> Result<(Value<'f>, Lanes<'f>)> {
        let ((pointer, origin), vectors, lane) = (
            &tile.places[operand],
            self.vectors(builder),
            Variable::Index(self.schedule.vector),
        );
        let offset = self.offset_at(origin, position);
        if let Some((step, _)) = origin.split(lane) {
            // One base and a constant distance for each cell suit the CPU's addressing.
            let pointer = builder.offset(
                *pointer,
                self.element(operand),
                self.scalar(builder, tile, origin)?,
            )?;
            let distance = self.scalar(builder, tile, &(offset - origin.clone()))?;
            return Ok((
                pointer,
                match step.as_constant() {
                    Some(0) => Lanes::Uniform(distance),
                    Some(1) => Lanes::Consecutive(distance),
                    _ => {
                        let factors = [
                            Lanes::Consecutive(builder.index(0)?),
                            Lanes::Uniform(self.scalar(builder, tile, &step)?),
                        ];
                        vectors.add(
                            vectors
                                .map(&factors, |factors| builder.apply("arith.muli", factors))?,
                            Lanes::Uniform(distance),
                        )?
                    }
                },
            ));
        }
        let offsets = offset.fold(&mut |step: Step<Result<Lanes<'f>>>| match step {
            Step::Constant(value) => builder.index(value).map(Lanes::Uniform),
            Step::Variable(variable) => {
                value_of(&self.symbols, &tile.origins, variable).map(if variable == lane {
                    Lanes::Consecutive
                } else {
                    Lanes::Uniform
                })
            }
            Step::Apply(operator, left, right) => vectors.map(&[left?, right?], |sides| {
                builder.operate(operator, sides[0], sides[1])
            }),
        });
        Ok((*pointer, offsets?))
    }

    fn tail_at(&self, tile: &Tile<'f>, position: &Position) -> Option<Value<'f>> {
        tile.tail
            .filter(|_| position[self.schedule.vector] + 1 == tile.counts[self.schedule.vector])
    }

    pub(super) fn load(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: usize,
        position: &Position,
    ) -> Result<Lanes<'f>> {
        if !self.nest.generic.op.operands()[operand]
            .type_ref()
            .is_memref()
        {
            return Ok(Lanes::Uniform(tile.places[operand].0));
        }
        let (pointer, offset) = self.address(builder, tile, operand, position)?;
        let is_padded = tile.packed && self.schedule.packed.contains(&operand);
        self.vectors(builder).load(
            pointer,
            self.element(operand),
            offset,
            self.tail_at(tile, position).filter(|_| !is_padded),
        )
    }

    /// Loads the outputs, runs the reductions on them in registers, and stores them.
    pub(super) fn register_tile(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Result<()> {
        let (nest, schedule, vectors) = (self.nest, self.schedule, self.vectors(builder));
        let (first, across) = (
            nest.generic.inputs.len(),
            nest.loops[schedule.vector].reduces,
        );
        let mut tile = tile.clone();
        if across {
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
        let outputs = nest.generic.outputs.len();
        let mut initial = Vec::new();
        for (position, output) in cells
            .iter()
            .flat_map(|position| (0..outputs).map(move |output| (position, output)))
        {
            let element = self.element(first + output);
            initial.push(match nest.combiner(output).filter(|_| across) {
                // Only a negative zero leaves every float as it is.
                Some((_, Function::Add)) if element.is_float() => {
                    vectors.splat(Constant::Float(-0.0), element)?
                }
                Some((_, function)) => vectors.splat(
                    function.identity(element).unwrap_or(Constant::Integer(0)),
                    element,
                )?,
                None if nest.generic.accumulators()[output].is_unused() => {
                    vectors.splat(Constant::Integer(0), element)?
                }
                None => vectors.vector(self.load(builder, &tile, first + output, position)?)?,
            });
        }
        let totals = self.tiles(
            builder,
            &schedule.reduced,
            &tile,
            &initial,
            &mut |builder, tile, carried| self.step(builder, tile, &cells, carried),
        )?;
        let group = if across {
            tile.counts[schedule.vector]
        } else {
            1
        };
        for (position, totals) in cells
            .iter()
            .step_by(group)
            .zip(totals.chunks(group * outputs))
        {
            for output in 0..outputs {
                let mut total = Lanes::Varying(totals[output]);
                if let Some((combiner, _)) = nest.combiner(output).filter(|_| across) {
                    let combine =
                        |left, right: &Value<'f>| builder.apply(combiner.name(), &[left, *right]);
                    let lanes = totals[output..]
                        .iter()
                        .step_by(outputs)
                        .skip(1)
                        .try_fold(totals[output], combine)?;
                    total = Lanes::Uniform(combine(
                        self.load(builder, &tile, first + output, position)?.value(),
                        &vectors.fold(combiner.name(), lanes)?,
                    )?);
                }
                let (pointer, offset) = self.address(builder, &tile, first + output, position)?;
                vectors.store(
                    pointer,
                    self.element(first + output),
                    offset,
                    self.tail_at(&tile, position),
                    total,
                )?;
            }
        }
        Ok(())
    }

    /// Runs the body once for each cell. Returns the next accumulators.
    fn step(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        cells: &[Position],
        carried: &[Value<'f>],
    ) -> Values<'f> {
        let (generic, vector, vectors) = (
            &self.nest.generic,
            self.schedule.vector,
            self.vectors(builder),
        );
        let (mut shared, mut loaded, mut indices) = (
            Shared::default(),
            FxHashMap::default(),
            FxHashMap::default(),
        );
        let mut next = carried.to_vec();
        // The tail of a reduction across lanes has fewer vectors than there are accumulators.
        let cells = cells
            .iter()
            .zip(next.chunks_mut(generic.outputs.len()))
            .filter(|(position, _)| position[vector] < tile.counts[vector]);
        for (position, accumulators) in cells {
            let mut values: FxHashMap<_, _> = generic
                .accumulators()
                .into_iter()
                .zip(accumulators.iter().copied().map(Lanes::Varying))
                .collect();
            for (input, argument) in generic
                .body
                .arguments()
                .enumerate()
                .take(generic.inputs.len())
                .filter(|(_, argument)| !argument.is_unused())
            {
                let offset = &tile.places[input].1;
                let key = (
                    input,
                    self.offset_at(offset, position),
                    self.tail_at(tile, position)
                        .filter(|_| offset.indices().contains(&vector)),
                );
                values.insert(
                    argument,
                    remember(&mut loaded, key, || {
                        self.load(builder, tile, input, position)
                    })?,
                );
            }
            let index = |index: usize| {
                let value = remember(&mut indices, (index, position[index]), || {
                    builder.apply_with(
                        "arith.addi",
                        tile.origins[index],
                        self.distance(position, index),
                    )
                });
                value.map(if index == vector {
                    Lanes::Consecutive
                } else {
                    Lanes::Uniform
                })
            };
            let (indices, tail) = (
                (0..position.len()).map(index).collect::<Result<_>>()?,
                self.tail_at(tile, position),
            );
            let yields = Cell {
                kernel: self,
                vectors,
                indices,
                tail,
                values,
                shared: &mut shared,
            }
            .run(generic.body, None)?;
            for (accumulator, mut value) in accumulators.iter_mut().zip(yields) {
                if let Some(tail) = tail.filter(|_| self.nest.loops[vector].reduces) {
                    value = vectors.select(
                        Lanes::Varying(tail),
                        value,
                        Lanes::Varying(*accumulator),
                    )?;
                }
                *accumulator = vectors.vector(value)?;
            }
        }
        Ok(next)
    }
}

fn remember<K: std::hash::Hash + Eq, V: Copy>(
    known: &mut FxHashMap<K, V>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    match known.get(&key) {
        Some(value) => Ok(*value),
        None => make().inspect(|value| _ = known.insert(key, *value)),
    }
}

fn value_of<'f>(
    symbols: &Symbols<'f>,
    origins: &[Value<'f>],
    variable: Variable,
) -> Result<Value<'f>> {
    match variable {
        Variable::Index(index) => Ok(origins[index]),
        other => symbols.value(other),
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
