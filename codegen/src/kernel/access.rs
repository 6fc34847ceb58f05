//! Moves the cells of a tile between memory and registers, in the cheapest way that the steps allow.

use super::Kernel;
use super::lanes::{Lanes, Tail};
use super::schedule::MOST_PICKED_STEP;
use super::tile::{Position, Tile};
use crate::abi::frame::RawMemory;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::{Quantity, Step, Variable};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::ops::poison;
use opsmith_transforms::stock::symbols::Symbols;
use rustc_hash::FxHashMap;

/// Fewer rows than this are gathered rather than transposed.
const FEWEST_TRANSPOSED_ROWS: usize = 3;

/// What a tile has loaded, by operand, offset and tail.
pub type Loads<'f> = FxHashMap<(usize, Quantity, Option<Tail<'f>>), Lanes<'f>>;

/// The offset of a row that is transposed, and its mask.
type Row<'f> = (Lanes<'f>, Option<Value<'f>>);

impl<'f> Kernel<'_, 'f> {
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
    pub(super) fn distance(&self, position: &Position, index: usize) -> i128 {
        (position[index]
            * if index == self.schedule.vector {
                self.schedule.lanes
            } else {
                1
            }) as i128
    }

    pub(super) fn offset_at(&self, offset: &Quantity, position: &Position) -> Quantity {
        offset.substitute(|variable| {
            Quantity::from(variable)
                .as_index()
                .map(|index| Quantity::index(index) + self.distance(position, index).into())
        })
    }

    fn address(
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
                self.nest.operands[operand].element,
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
                                .map(&factors, |factors| builder.apply(ScalarOp::MulI, factors))?,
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

    pub(super) fn tail_at(&self, tile: &Tile<'f>, position: &Position) -> Option<Tail<'f>> {
        tile.tail
            .filter(|_| position[self.schedule.vector] + 1 == tile.counts[self.schedule.vector])
    }

    pub(super) fn step_in(
        &self,
        tile: &Tile<'f>,
        operand: usize,
        index: usize,
    ) -> Option<Quantity> {
        tile.places[operand]
            .1
            .split(Variable::Index(index))
            .map(|(step, _)| step)
    }

    /// The loop along which the tile has consecutive elements of an operand whose lanes are not.
    fn transposing_loop(&self, tile: &Tile<'f>, operand: usize) -> Option<usize> {
        let step = self.step_in(tile, operand, self.schedule.vector)?;
        (0..tile.counts.len())
            .filter(|_| !matches!(step.as_constant(), Some(0 | 1)))
            .find(|&index| {
                (FEWEST_TRANSPOSED_ROWS..=self.schedule.lanes).contains(&tile.counts[index])
                    && self.step_in(tile, operand, index) == Some(1.into())
            })
    }

    /// A pointer, and from there the row along `across` of each lane of the cell `first`.
    fn rows(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: usize,
        first: &Position,
        across: usize,
    ) -> Result<(Value<'f>, Vec<Row<'f>>)> {
        let ((pointer, origin), vectors) = (&tile.places[operand], self.vectors(builder));
        let start = self.scalar(builder, tile, &self.offset_at(origin, first))?;
        let step = self
            .step_in(tile, operand, self.schedule.vector)
            .unwrap_or_default();
        let (length, tail) = (
            builder.index(tile.counts[across] as i128)?,
            self.tail_at(tile, first),
        );
        let row = |lane: usize| {
            let offset = self.scalar(builder, tile, &(step.clone() * (lane as i128).into()))?;
            let length = match tail {
                Some(tail) => {
                    let is_inside = builder.compare_integers(
                        IntegerPredicate::Slt,
                        builder.index(lane as i128)?,
                        tail.count,
                    )?;
                    Some(builder.apply(ScalarOp::Select, &[is_inside, length, builder.index(0)?])?)
                }
                None => Some(length).filter(|_| tile.counts[across] < vectors.lanes),
            };
            Ok((
                Lanes::Consecutive(offset),
                length
                    .map(|length| vectors.tail(length))
                    .transpose()?
                    .map(|tail| tail.mask),
            ))
        };
        Ok((
            builder.offset(*pointer, self.nest.operands[operand].element, start)?,
            (0..vectors.lanes).map(row).collect::<Result<_>>()?,
        ))
    }

    pub(super) fn load(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: usize,
        position: &Position,
        loads: &mut Loads<'f>,
    ) -> Result<Lanes<'f>> {
        let (place, vector, vectors) = (
            &tile.places[operand],
            self.schedule.vector,
            self.vectors(builder),
        );
        let element = self.nest.operands[operand].element;
        if !self.nest.operands[operand]
            .access
            .value
            .type_ref()
            .is_memref()
        {
            return Ok(Lanes::Uniform(place.0));
        }
        let is_padded = tile.packed && self.schedule.packed.contains(&operand);
        let tail = self
            .tail_at(tile, position)
            .filter(|_| !is_padded && place.1.indices().contains(&vector));
        let key = |position: &Position| (operand, self.offset_at(&place.1, position), tail);
        if let Some(&loaded) = loads.get(&key(position)) {
            return Ok(loaded);
        }
        let step = self
            .step_in(tile, operand, vector)
            .and_then(|step| step.as_constant());
        if let Some(step @ 2..=MOST_PICKED_STEP) = step {
            let first = self.scalar(builder, tile, &key(position).1)?;
            loads.insert(
                key(position),
                vectors.load_every(step as usize, place.0, element, first, tail)?,
            );
        } else if let Some(across) = self.transposing_loop(tile, operand) {
            let (pointer, rows) =
                self.rows(builder, tile, operand, &moved(position, across, 0), across)?;
            let rows = rows.into_iter().map(|(offset, mask)| {
                vectors
                    .load(pointer, element, offset, mask)
                    .map(Lanes::value)
            });
            let columns = vectors.transpose(rows.collect::<Result<_>>()?)?;
            for (row, column) in columns.into_iter().enumerate().take(tile.counts[across]) {
                loads.insert(key(&moved(position, across, row)), Lanes::Varying(column));
            }
        } else {
            let (pointer, offset) = self.address(builder, tile, operand, position)?;
            loads.insert(
                key(position),
                vectors.load(pointer, element, offset, tail.map(|tail| tail.mask))?,
            );
        }
        Ok(loads[&key(position)])
    }

    /// Stores cells of an operand. They must be all that the tile has, unless their lanes are consecutive.
    pub(super) fn store(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: usize,
        cells: &[(Position, Lanes<'f>)],
    ) -> Result<()> {
        let (element, vectors) = (self.nest.operands[operand].element, self.vectors(builder));
        let Some(across) = self.transposing_loop(tile, operand) else {
            return cells.iter().try_for_each(|(position, value)| {
                let (pointer, offset) = self.address(builder, tile, operand, position)?;
                vectors.store(
                    pointer,
                    element,
                    offset,
                    self.tail_at(tile, position).map(|tail| tail.mask),
                    *value,
                )
            });
        };
        for (first, _) in cells.iter().filter(|(position, _)| position[across] == 0) {
            let columns = cells
                .iter()
                .filter(|(position, _)| moved(position, across, 0) == *first);
            let mut columns = columns
                .map(|(_, value)| vectors.vector(*value))
                .collect::<Result<Vec<_>>>()?;
            columns.resize(vectors.lanes, poison(builder, columns[0].type_ref())?);
            let (pointer, rows) = self.rows(builder, tile, operand, first, across)?;
            for ((offset, mask), row) in rows.into_iter().zip(vectors.transpose(columns)?) {
                vectors.store(pointer, element, offset, mask, Lanes::Varying(row))?;
            }
        }
        Ok(())
    }
}

fn moved(position: &Position, index: usize, to: usize) -> Position {
    [&position[..index], &[to], &position[index + 1..]].concat()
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
