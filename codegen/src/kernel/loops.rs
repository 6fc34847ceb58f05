//! Emits the loops of a schedule: tiles and their tails, packing, and accumulators in registers.

use super::Kernel;
use super::body::{Cell, Shared};
use super::lanes::{Lanes, Vectors};
use super::nest::lane_element;
use crate::lower::frame::RawMemory;
use crate::symbols::{Symbols, product};
use opsmith_builder::model::quantity::{Operator, Quantity, Step, Variable};
use opsmith_builder::model::{Constant, Element, Function};
use opsmith_builder::{Builder, Result, Value};
use rustc_hash::FxHashMap;

/// The state of the loops that enclose some code.
#[derive(Clone)]
struct Tile<'f> {
    /// For each loop: the iterations to run, where this tile starts, and how many rows or vectors
    /// it has.
    ranges: Vec<[Value<'f>; 2]>,
    origins: Vec<Value<'f>>,
    counts: Vec<usize>,
    /// The lanes of the last vector that are inside the loop.
    tail: Option<Value<'f>>,
    /// The pointer and offset of each operand. A packed one has those of its panel.
    places: Vec<(Value<'f>, Quantity)>,
    packed: bool,
}

/// One level of the nest outside a register tile.
#[derive(Clone, Copy)]
enum Level {
    Loop(usize),
    Panel,
}

/// The position of a cell in its tile: a row or a vector along each loop.
type Position = Vec<usize>;

type Values<'f> = Result<Vec<Value<'f>>>;

impl<'f> Kernel<'_, 'f> {
    /// Emits the code for a range of the shared loop's tiles.
    pub(super) fn emit(&self, builder: &Builder<'f>, [first, last]: [Value<'f>; 2]) -> Result<()> {
        let (nest, schedule, zero) = (self.nest, self.schedule, builder.index(0)?);
        let mut ranges = nest.loops.iter().map(|each| Ok([zero, self.symbols.compute(builder, &each.extent)?])).collect::<Result<Vec<_>>>()?;
        if let Some(shared) = schedule.shared {
            let [first, last] = [first, last].map(|tile| builder.apply_with("arith.muli", tile, schedule.widths[shared] as i128));
            ranges[shared] = [first?, builder.operate(Operator::Min, last?, ranges[shared][1])?];
        }
        let places = nest.generic.accesses().zip(&nest.offsets).map(|(access, offset)| (self.captures[&access.value], offset.clone())).collect();
        let tile = Tile { origins: vec![zero; ranges.len()], counts: vec![1; ranges.len()], ranges, tail: None, places, packed: false };
        let panel = (!schedule.packed.is_empty()).then_some(Level::Panel);
        let levels: Vec<_> = schedule.outer.iter().copied().map(Level::Loop).chain(panel).chain(schedule.inner.iter().copied().map(Level::Loop)).collect();
        self.levels(builder, &levels, &tile)
    }

    fn vectors(&self, builder: &Builder<'f>) -> Vectors<'f> {
        Vectors { builder: *builder, lanes: self.schedule.lanes }
    }

    fn levels(&self, builder: &Builder<'f>, levels: &[Level], tile: &Tile<'f>) -> Result<()> {
        match levels {
            [] => self.register_tile(builder, tile),
            [Level::Loop(index), rest @ ..] => self.tiles(builder, &[*index], tile, &[], &mut |builder, tile, _| self.levels(builder, rest, tile).map(|()| Vec::new())).map(drop),
            [Level::Panel, rest @ ..] => {
                let (first, depth) = (self.schedule.reduced[0], self.schedule.depth as i128);
                let [start, end] = tile.ranges[first];
                builder.for_loop([start, end, builder.index(depth)?], &[], |builder, start, _| {
                    let mut tile = tile.clone();
                    tile.ranges[first] = [start, builder.operate(Operator::Min, builder.apply_with("arith.addi", start, depth)?, end)?];
                    self.levels(builder, rest, &self.pack(builder, &tile)?).map(|()| Vec::new())
                }).map(drop)
            }
        }
    }

    /// Runs `body` on each tile of the loops `indices`: the whole ones, and then what is left.
    fn tiles(
        &self,
        builder: &Builder<'f>,
        indices: &[usize],
        tile: &Tile<'f>,
        carried: &[Value<'f>],
        body: &mut dyn FnMut(&Builder<'f>, &Tile<'f>, &[Value<'f>]) -> Values<'f>,
    ) -> Values<'f> {
        let [index, rest @ ..] = indices else { return body(builder, tile, carried) };
        let (width, extent) = (self.schedule.widths[*index], &self.nest.loops[*index].extent);
        let unit = if *index == self.schedule.vector { self.schedule.lanes } else { 1 };
        let (whole, [start, end]) = (extent.clone() - extent.clone().apply(Operator::Mod, (width as i128).into()), tile.ranges[*index]);
        let edge = self.symbols.compute(builder, &whole)?;
        let mut parts = Vec::new();
        if whole.as_constant() != Some(0) {
            parts.push(([start, builder.operate(Operator::Min, end, edge)?], width / unit, false));
        }
        if whole != *extent {
            // A static remainder is one smaller tile. A dynamic one goes a row or a vector at a time.
            let left = (extent.clone() - whole).as_constant().map(|left| left as usize);
            let is_masked = unit > 1 && left.is_none_or(|left| left % unit != 0);
            parts.push(([builder.operate(Operator::Max, start, edge)?, end], left.map_or(1, |left| left.div_ceil(unit)), is_masked));
        }
        let mut carried = carried.to_vec();
        for ([start, end], count, is_masked) in parts {
            carried = builder.for_loop([start, end, builder.index((count * unit) as i128)?], &carried, |builder, origin, carried| {
                let mut tile = tile.clone();
                (tile.origins[*index], tile.counts[*index]) = (origin, count);
                if is_masked {
                    let left = match extent.as_constant() {
                        Some(extent) => builder.index(extent % unit as i128)?,
                        None => builder.apply("arith.subi", &[end, origin])?,
                    };
                    tile.tail = Some(builder.op("vector.create_mask").operands(&[left]).value(self.vectors(builder).of(builder.element_type(Element::Bool))?)?);
                }
                self.tiles(builder, rest, &tile, carried, body)
            })?;
        }
        Ok(carried)
    }

    /// Copies this tile's part of each packed input to its panel. Returns the tile that reads those.
    fn pack(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Result<Tile<'f>> {
        let (schedule, sizes) = (self.schedule, self.schedule.panel_sizes(self.nest));
        let width = Quantity::from(schedule.widths[schedule.vector] as i128);
        let steps: Vec<_> = (1..=sizes.len()).map(|inner| product(sizes[inner..].to_vec()) * width.clone()).collect();
        let offset = schedule.reduced.iter().zip(&steps).fold(Quantity::index(schedule.vector), |sum, (&index, step)| sum + Quantity::index(index) * step.clone());
        // The panel's first element is that of the tile's first lane and the range's first point.
        let mut first = Tile { origins: tile.ranges.iter().map(|range| range[0]).collect(), ..tile.clone() };
        first.origins[schedule.vector] = tile.origins[schedule.vector];
        let back = self.scalar(builder, &first, &-offset.clone())?;
        let mut packed = Tile { packed: true, ..tile.clone() };
        for (panel, &input) in schedule.packed.iter().enumerate() {
            let bytes = product(sizes.clone()) * ((panel * schedule.panel_row_bytes(self.nest)) as i128).into();
            let start = builder.offset(self.scratch, Element::I8, self.symbols.compute(builder, &bytes)?)?;
            packed.places[input] = (builder.offset(start, self.element(input), back)?, offset.clone());
        }
        self.tiles(builder, &schedule.reduced, tile, &[], &mut |builder, tile, _| {
            let target = Tile { places: packed.places.clone(), ..tile.clone() };
            for position in positions(tile, &[schedule.vector]) {
                for &input in &schedule.packed {
                    let (value, (pointer, offset)) = (self.load(builder, tile, input, &position)?, self.address(builder, &target, input, &position)?);
                    self.vectors(builder).store(pointer, self.element(input), offset, None, value)?;
                }
            }
            Ok(Vec::new())
        })?;
        Ok(packed)
    }

    fn element(&self, operand: usize) -> Element {
        self.nest.generic.body.arguments().nth(operand).and_then(lane_element).unwrap_or(Element::I8)
    }

    /// `quantity` at the origin of `tile`.
    fn scalar(&self, builder: &Builder<'f>, tile: &Tile<'f>, quantity: &Quantity) -> Result<Value<'f>> {
        builder.quantity(quantity, |variable| value_of(&self.symbols, &tile.origins, variable))
    }

    /// How far along the loop `index` the cell at `position` is from the origin.
    fn distance(&self, position: &Position, index: usize) -> i128 {
        (position[index] * if index == self.schedule.vector { self.schedule.lanes } else { 1 }) as i128
    }

    fn offset_at(&self, offset: &Quantity, position: &Position) -> Quantity {
        offset.substitute(|variable| Quantity::from(variable).as_index().map(|index| Quantity::index(index) + self.distance(position, index).into()))
    }

    fn address(&self, builder: &Builder<'f>, tile: &Tile<'f>, operand: usize, position: &Position) -> Result<(Value<'f>, Lanes<'f>)> {
        let ((pointer, origin), vectors, lane) = (&tile.places[operand], self.vectors(builder), Variable::Index(self.schedule.vector));
        let offset = self.offset_at(origin, position);
        if let Some((step, _)) = origin.split(lane) {
            // One base and a constant distance for each cell suit the CPU's addressing.
            let pointer = builder.offset(*pointer, self.element(operand), self.scalar(builder, tile, origin)?)?;
            let distance = self.scalar(builder, tile, &(offset - origin.clone()))?;
            return Ok((pointer, match step.as_constant() {
                Some(0) => Lanes::Uniform(distance),
                Some(1) => Lanes::Consecutive(distance),
                _ => {
                    let factors = [Lanes::Consecutive(builder.index(0)?), Lanes::Uniform(self.scalar(builder, tile, &step)?)];
                    vectors.add(vectors.map(&factors, |factors| builder.apply("arith.muli", factors))?, Lanes::Uniform(distance))?
                }
            }));
        }
        let offsets = offset.fold(&mut |step: Step<Result<Lanes<'f>>>| match step {
            Step::Constant(value) => builder.index(value).map(Lanes::Uniform),
            Step::Variable(variable) => value_of(&self.symbols, &tile.origins, variable).map(if variable == lane { Lanes::Consecutive } else { Lanes::Uniform }),
            Step::Apply(operator, left, right) => vectors.map(&[left?, right?], |sides| builder.operate(operator, sides[0], sides[1])),
        });
        Ok((*pointer, offsets?))
    }

    fn tail_at(&self, tile: &Tile<'f>, position: &Position) -> Option<Value<'f>> {
        tile.tail.filter(|_| position[self.schedule.vector] + 1 == tile.counts[self.schedule.vector])
    }

    fn load(&self, builder: &Builder<'f>, tile: &Tile<'f>, operand: usize, position: &Position) -> Result<Lanes<'f>> {
        if !self.nest.generic.op.operands()[operand].type_ref().is_memref() {
            return Ok(Lanes::Uniform(tile.places[operand].0));
        }
        let (pointer, offset) = self.address(builder, tile, operand, position)?;
        let is_padded = tile.packed && self.schedule.packed.contains(&operand);
        self.vectors(builder).load(pointer, self.element(operand), offset, self.tail_at(tile, position).filter(|_| !is_padded))
    }

    /// Loads the outputs, runs the reductions on them in registers, and stores them.
    fn register_tile(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Result<()> {
        let (nest, schedule, vectors) = (self.nest, self.schedule, self.vectors(builder));
        let (first, across) = (nest.generic.inputs.len(), nest.loops[schedule.vector].reduces);
        let mut tile = tile.clone();
        if across {
            tile.counts[schedule.vector] = schedule.widths[schedule.vector] / schedule.lanes;
        }
        // The vector loop is last, so the accumulators that are combined lie side by side.
        let others = schedule.outer.iter().chain(&schedule.inner).copied().filter(|&index| index != schedule.vector);
        let cells = positions(&tile, &others.chain([schedule.vector]).collect::<Vec<_>>());
        let outputs = nest.generic.outputs.len();
        let mut initial = Vec::new();
        for (position, output) in cells.iter().flat_map(|position| (0..outputs).map(move |output| (position, output))) {
            let element = self.element(first + output);
            initial.push(match nest.combiner(output).filter(|_| across) {
                // Only a negative zero leaves every float as it is.
                Some((_, Function::Add)) if element.is_float() => vectors.splat(Constant::Float(-0.0), element)?,
                Some((_, function)) => vectors.splat(function.identity(element).unwrap_or(Constant::Integer(0)), element)?,
                None if nest.generic.accumulators()[output].is_unused() => vectors.splat(Constant::Integer(0), element)?,
                None => vectors.vector(self.load(builder, &tile, first + output, position)?)?,
            });
        }
        let totals = self.tiles(builder, &schedule.reduced, &tile, &initial, &mut |builder, tile, carried| self.step(builder, tile, &cells, carried))?;
        let group = if across { tile.counts[schedule.vector] } else { 1 };
        for (position, totals) in cells.iter().step_by(group).zip(totals.chunks(group * outputs)) {
            for output in 0..outputs {
                let mut total = Lanes::Varying(totals[output]);
                if let Some((combiner, _)) = nest.combiner(output).filter(|_| across) {
                    let combine = |left, right: &Value<'f>| builder.apply(combiner.name(), &[left, *right]);
                    let lanes = totals[output..].iter().step_by(outputs).skip(1).try_fold(totals[output], combine)?;
                    total = Lanes::Uniform(combine(self.load(builder, &tile, first + output, position)?.value(), &vectors.fold(combiner.name(), lanes)?)?);
                }
                let (pointer, offset) = self.address(builder, &tile, first + output, position)?;
                vectors.store(pointer, self.element(first + output), offset, self.tail_at(&tile, position), total)?;
            }
        }
        Ok(())
    }

    /// Runs the body once for each cell. Returns the next accumulators.
    fn step(&self, builder: &Builder<'f>, tile: &Tile<'f>, cells: &[Position], carried: &[Value<'f>]) -> Values<'f> {
        let (generic, vector, vectors) = (&self.nest.generic, self.schedule.vector, self.vectors(builder));
        let (mut shared, mut loaded, mut indices) = (Shared::default(), FxHashMap::default(), FxHashMap::default());
        let mut next = carried.to_vec();
        // The tail of a reduction across lanes has fewer vectors than there are accumulators.
        let cells = cells.iter().zip(next.chunks_mut(generic.outputs.len())).filter(|(position, _)| position[vector] < tile.counts[vector]);
        for (position, accumulators) in cells {
            let mut values: FxHashMap<_, _> = generic.accumulators().into_iter().zip(accumulators.iter().copied().map(Lanes::Varying)).collect();
            for (input, argument) in generic.body.arguments().enumerate().take(generic.inputs.len()).filter(|(_, argument)| !argument.is_unused()) {
                let offset = &tile.places[input].1;
                let key = (input, self.offset_at(offset, position), self.tail_at(tile, position).filter(|_| offset.indices().contains(&vector)));
                values.insert(argument, remember(&mut loaded, key, || self.load(builder, tile, input, position))?);
            }
            let index = |index: usize| {
                let value = remember(&mut indices, (index, position[index]), || builder.apply_with("arith.addi", tile.origins[index], self.distance(position, index)));
                value.map(if index == vector { Lanes::Consecutive } else { Lanes::Uniform })
            };
            let (indices, tail) = ((0..position.len()).map(index).collect::<Result<_>>()?, self.tail_at(tile, position));
            let yields = Cell { kernel: self, vectors, indices, tail, values, shared: &mut shared }.run(generic.body, None)?;
            for (accumulator, mut value) in accumulators.iter_mut().zip(yields) {
                if let Some(tail) = tail.filter(|_| self.nest.loops[vector].reduces) {
                    value = vectors.select(Lanes::Varying(tail), value, Lanes::Varying(*accumulator))?;
                }
                *accumulator = vectors.vector(value)?;
            }
        }
        Ok(next)
    }
}

fn remember<K: std::hash::Hash + Eq, V: Copy>(known: &mut FxHashMap<K, V>, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
    match known.get(&key) {
        Some(value) => Ok(*value),
        None => make().inspect(|value| _ = known.insert(key, *value)),
    }
}

fn value_of<'f>(symbols: &Symbols<'f>, origins: &[Value<'f>], variable: Variable) -> Result<Value<'f>> {
    match variable {
        Variable::Index(index) => Ok(origins[index]),
        other => symbols.value(other),
    }
}

/// Every cell of `tile` along the loops `indices`, the last of which changes fastest.
fn positions(tile: &Tile, indices: &[usize]) -> Vec<Position> {
    let along = |positions: Vec<Position>, &index: &usize| {
        let moved = |position: Position| (0..tile.counts[index]).map(move |step| [&position[..index], &[step], &position[index + 1..]].concat());
        positions.into_iter().flat_map(moved).collect()
    };
    indices.iter().fold(vec![vec![0; tile.counts.len()]], along)
}
