//! Moves the cells of a tile between memory and registers, in the cheapest way that the steps allow.

use super::Kernel;
use super::cost::{LoopId, MOST_INTERLEAVED, MOST_PICKED_STEP, OperandId, filling_loops};
use super::lanes::{Lanes, Tail, shuffle};
use super::tile::{Position, Tile, moved};
use crate::abi::frame::RawMemory;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Slt;
use opsmith_builder::model::quantity::{Quantity, Step, Variable};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::ops::poison;
use rustc_hash::FxHashMap;

/// Fewer rows than this are gathered rather than transposed.
const FEWEST_TRANSPOSED_ROWS: usize = 3;

/// What a tile has loaded, by operand, offset and tail.
pub type Loads<'f> = FxHashMap<(OperandId, Quantity, Option<Tail<'f>>), Lanes<'f>>;

/// The offset of a row that is transposed, and its mask.
type Row<'f> = (Lanes<'f>, Option<Value<'f>>);

impl<'f> Kernel<'_, 'f> {
    fn value_of(&self, tile: &Tile<'f>, variable: Variable) -> Result<Value<'f>> {
        match variable {
            Variable::Index(index) => Ok(tile.origins[LoopId::from(index)]),
            other => self.symbols.value(other),
        }
    }

    /// `quantity` at the origin of `tile`.
    pub(super) fn scalar(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        quantity: &Quantity,
    ) -> Result<Value<'f>> {
        builder.quantity(quantity, |variable| self.value_of(tile, variable))
    }

    /// The index of a loop in the cell at `position`, from that at the origin.
    pub(super) fn index_at(&self, index: LoopId, position: &Position) -> Quantity {
        let distance = position[index] * self.schedule.cell_width(index);
        index.quantity() + (distance as i128).into()
    }

    pub(super) fn offset_at(&self, offset: &Quantity, position: &Position) -> Quantity {
        offset.substitute(|variable| Some(self.index_at(LoopId::of(&variable.into())?, position)))
    }

    fn address(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: OperandId,
        position: &Position,
    ) -> Result<(Value<'f>, Lanes<'f>)> {
        let (pointer, origin) = &tile.places[operand];
        let (vectors, lane) = (self.vectors(builder), self.schedule.vector);
        let offset = self.offset_at(origin, position);
        let Some(step) = lane.step_in(origin) else {
            let offsets = offset.fold(&mut |step: Step<Result<Lanes<'f>>>| match step {
                Step::Constant(value) => builder.index(value).map(Lanes::Uniform),
                Step::Variable(variable) if variable == lane.variable() => {
                    self.value_of(tile, variable).map(Lanes::Consecutive)
                }
                Step::Variable(variable) => self.value_of(tile, variable).map(Lanes::Uniform),
                Step::Apply(operator, left, right) => vectors.map(&[left?, right?], |sides| {
                    builder.operate(operator, sides[0], sides[1])
                }),
            });
            return Ok((*pointer, offsets?));
        };
        // One base and a constant distance for each cell suit the CPU's addressing.
        let element = self.nest.operands[operand].element;
        let base = builder.offset(*pointer, element, self.scalar(builder, tile, origin)?)?;
        let distance = self.scalar(builder, tile, &(offset - origin.clone()))?;
        let offsets = match step.as_constant() {
            Some(0) => Lanes::Uniform(distance),
            Some(1) => Lanes::Consecutive(distance),
            _ => {
                let numbers = Lanes::Consecutive(builder.index(0)?);
                let steps = vectors.scale(numbers, self.scalar(builder, tile, &step)?)?;
                vectors.add(steps, Lanes::Uniform(distance))?
            }
        };
        Ok((base, offsets))
    }

    pub(super) fn tail_at(&self, tile: &Tile<'f>, position: &Position) -> Option<Tail<'f>> {
        let vector = self.schedule.vector;
        let is_last = position[vector] + 1 == tile.counts[vector];
        if is_last { tile.tail } else { None }
    }

    /// The loop along which the tile has consecutive elements of an operand whose lanes are not.
    fn transposing_loop(&self, tile: &Tile<'f>, operand: OperandId) -> Option<LoopId> {
        if let Some(0 | 1) = tile.step(operand, self.schedule.vector)?.as_constant() {
            return None;
        }
        tile.counts.keys().find(|&index| {
            (FEWEST_TRANSPOSED_ROWS..=self.schedule.lanes).contains(&tile.counts[index])
                && tile.step(operand, index) == Some(1.into())
        })
    }

    /// A pointer, and from there the row along `across` of each lane of the cell `first`.
    fn rows(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: OperandId,
        first: &Position,
        across: LoopId,
    ) -> Result<(Value<'f>, Vec<Row<'f>>)> {
        let ((pointer, origin), vectors) = (&tile.places[operand], self.vectors(builder));
        let start = self.scalar(builder, tile, &self.offset_at(origin, first))?;
        let step = tile.step(operand, self.schedule.vector).unwrap_or_default();
        let length = builder.index(tile.counts[across] as i128)?;
        let start = builder.offset(*pointer, self.nest.operands[operand].element, start)?;
        let mut rows = Vec::new();
        for lane in 0..vectors.lanes as i128 {
            let offset = self.scalar(builder, tile, &(step.clone() * lane.into()))?;
            let mut mask = None;
            if let Some(tail) = self.tail_at(tile, first) {
                let is_inside = builder.compare_integers(Slt, builder.index(lane)?, tail.count)?;
                let choice = [is_inside, length, builder.index(0)?];
                mask = Some(
                    vectors
                        .tail(builder.apply(ScalarOp::Select, &choice)?)?
                        .mask,
                );
            } else if tile.counts[across] < vectors.lanes {
                mask = Some(vectors.tail(length)?.mask);
            }
            rows.push((Lanes::Consecutive(offset), mask));
        }
        Ok((start, rows))
    }

    pub(super) fn load(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: OperandId,
        position: &Position,
        loads: &mut Loads<'f>,
    ) -> Result<Lanes<'f>> {
        let (pointer, origin) = &tile.places[operand];
        if !self.member.accesses[operand].value.type_ref().is_memref() {
            return Ok(Lanes::Uniform(*pointer));
        }
        let (vector, vectors) = (self.schedule.vector, self.vectors(builder));
        let element = self.nest.operands[operand].element;
        let is_padded = tile.packed && self.schedule.packed.contains(&operand);
        let mut tail = None;
        if !is_padded && vector.occurs_in(origin) {
            tail = self.tail_at(tile, position);
        }
        let key = |position: &Position| (operand, self.offset_at(origin, position), tail);
        if let Some(&loaded) = loads.get(&key(position)) {
            return Ok(loaded);
        }
        let step = tile.step(operand, vector);
        if let Some(step @ 2..=MOST_PICKED_STEP) = step.and_then(|step| step.as_constant()) {
            let first = self.scalar(builder, tile, &key(position).1)?;
            let loaded = vectors.load_every(step as usize, *pointer, element, first, tail)?;
            loads.insert(key(position), loaded);
        } else if tile.step(operand, vector) == Some((-1).into()) && tail.is_none() {
            let last = key(position).1 + (1 - vectors.lanes as i128).into();
            let last = Lanes::Consecutive(self.scalar(builder, tile, &last)?);
            let backwards = vectors.load(*pointer, element, last, None)?.value();
            let loaded = shuffle(builder, [backwards; 2], (0..vectors.lanes).rev())?;
            loads.insert(key(position), Lanes::Varying(loaded));
        } else if let Some(across) = self.transposing_loop(tile, operand) {
            let first = moved(position, across, 0);
            let (pointer, rows) = self.rows(builder, tile, operand, &first, across)?;
            let mut loaded = Vec::new();
            for (offset, mask) in rows {
                loaded.push(vectors.load(pointer, element, offset, mask)?.value());
            }
            for (row, column) in (0..tile.counts[across]).zip(vectors.transpose(loaded)?) {
                loads.insert(key(&moved(position, across, row)), Lanes::Varying(column));
            }
        } else {
            let (pointer, offset) = self.address(builder, tile, operand, position)?;
            let loaded = vectors.load(pointer, element, offset, tail.map(|tail| tail.mask))?;
            loads.insert(key(position), loaded);
        }
        Ok(loads[&key(position)])
    }

    /// The element of the first lane of a cell, as a scalar.
    pub(super) fn load_first_lane(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: OperandId,
        position: &Position,
    ) -> Result<Value<'f>> {
        let ((pointer, origin), element) =
            (&tile.places[operand], self.nest.operands[operand].element);
        let offset =
            Lanes::Uniform(self.scalar(builder, tile, &self.offset_at(origin, position))?);
        Ok(self
            .vectors(builder)
            .load(*pointer, element, offset, None)?
            .value())
    }

    /// The loops along which the tile has all the elements between an operand's lanes, outermost first.
    fn interleaved_loops(&self, tile: &Tile<'f>, operand: OperandId) -> Option<Vec<LoopId>> {
        let vector = self.schedule.vector;
        let step = tile.step(operand, vector)?.as_constant()?;
        let rows = tile.counts.keys().filter(|&index| index != vector);
        let rows = rows.filter_map(|index| {
            let step = tile.step(operand, index)?.as_constant()?;
            Some((index, step, tile.counts[index] as i128))
        });
        let mut loops = filling_loops(step, rows.collect())?;
        loops.reverse();
        (2..=MOST_INTERLEAVED).contains(&step).then_some(loops)
    }

    fn store_interleaved(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: OperandId,
        cells: &[(Position, Lanes<'f>)],
        loops: &[LoopId],
    ) -> Result<()> {
        let (element, vectors) = (self.nest.operands[operand].element, self.vectors(builder));
        let (pointer, origin) = &tile.places[operand];
        let first_of = |position: &Position| {
            let all = loops.iter();
            all.fold(position.clone(), |first, &index| moved(&first, index, 0))
        };
        for (first, _) in cells.iter().filter(|(cell, _)| first_of(cell) == *cell) {
            let mut group = Vec::from_iter(cells.iter().filter(|it| first_of(&it.0) == *first));
            group.sort_by_key(|(cell, _)| Vec::from_iter(loops.iter().map(|&index| cell[index])));
            let values = Vec::from_iter(group.into_iter().map(|&(_, value)| value));
            let offset = self.scalar(builder, tile, &self.offset_at(origin, first))?;
            let tail = self.tail_at(tile, first);
            vectors.store_interleaved(*pointer, element, offset, tail, &values)?;
        }
        Ok(())
    }

    /// Stores cells of an operand. They must be all that the tile has, unless their lanes are consecutive.
    pub(super) fn store(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        operand: OperandId,
        cells: &[(Position, Lanes<'f>)],
    ) -> Result<()> {
        let (element, vectors) = (self.nest.operands[operand].element, self.vectors(builder));
        if let Some(loops) = self.interleaved_loops(tile, operand) {
            return self.store_interleaved(builder, tile, operand, cells, &loops);
        }
        let Some(across) = self.transposing_loop(tile, operand) else {
            let step = tile.step(operand, self.schedule.vector);
            let step = step.and_then(|step| step.as_constant());
            for (position, value) in cells {
                let mask = self.tail_at(tile, position).map(|tail| tail.mask);
                if let (Some(step @ (..0 | 2..)), None) = (step, mask) {
                    let (pointer, origin) = &tile.places[operand];
                    let first = self.scalar(builder, tile, &self.offset_at(origin, position))?;
                    vectors.store_every(step, *pointer, element, first, *value)?;
                    continue;
                }
                let (pointer, offset) = self.address(builder, tile, operand, position)?;
                vectors.store(pointer, element, offset, mask, *value)?;
            }
            return Ok(());
        };
        for (first, _) in cells.iter().filter(|(position, _)| position[across] == 0) {
            let mut columns = Vec::new();
            for (position, value) in cells {
                if moved(position, across, 0) == *first {
                    columns.push(vectors.vector(*value)?);
                }
            }
            columns.resize(vectors.lanes, poison(builder, columns[0].type_ref())?);
            let (pointer, rows) = self.rows(builder, tile, operand, first, across)?;
            for ((offset, mask), row) in rows.into_iter().zip(vectors.transpose(columns)?) {
                vectors.store(pointer, element, offset, mask, Lanes::Varying(row))?;
            }
        }
        Ok(())
    }
}
