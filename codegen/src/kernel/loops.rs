//! Emits the loops of a schedule: tiles, their tails, and packing.

use super::Kernel;
use super::lanes::Vectors;
use super::tile::{Tile, positions};
use crate::lower::frame::RawMemory;
use crate::symbols::product;
use opsmith_builder::model::Element;
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_builder::{Builder, Result, Value};

/// One level of the nest outside a register tile.
#[derive(Clone, Copy)]
enum Level {
    Loop(usize),
    Panel,
}

pub type Values<'f> = Result<Vec<Value<'f>>>;

impl<'f> Kernel<'_, 'f> {
    /// Emits the code for a range of the shared loop's tiles.
    pub(super) fn emit(&self, builder: &Builder<'f>, [first, last]: [Value<'f>; 2]) -> Result<()> {
        let (nest, schedule, zero) = (self.nest, self.schedule, builder.index(0)?);
        let mut ranges = nest
            .loops
            .iter()
            .map(|each| Ok([zero, self.symbols.compute(builder, &each.extent)?]))
            .collect::<Result<Vec<_>>>()?;
        if let Some(shared) = schedule.shared {
            let [first, last] = [first, last].map(|tile| {
                builder.apply_with("arith.muli", tile, schedule.widths[shared] as i128)
            });
            ranges[shared] = [
                first?,
                builder.operate(Operator::Min, last?, ranges[shared][1])?,
            ];
        }
        let places = nest
            .generic
            .accesses()
            .zip(&nest.offsets)
            .map(|(access, offset)| (self.captures[&access.value], offset.clone()))
            .collect();
        let tile = Tile {
            origins: vec![zero; ranges.len()],
            counts: vec![1; ranges.len()],
            ranges,
            tail: None,
            places,
            packed: false,
        };
        let panel = (!schedule.packed.is_empty()).then_some(Level::Panel);
        let levels: Vec<_> = schedule
            .outer
            .iter()
            .copied()
            .map(Level::Loop)
            .chain(panel)
            .chain(schedule.inner.iter().copied().map(Level::Loop))
            .collect();
        self.levels(builder, &levels, &tile)
    }

    pub(super) fn vectors(&self, builder: &Builder<'f>) -> Vectors<'f> {
        Vectors {
            builder: *builder,
            lanes: self.schedule.lanes,
        }
    }

    fn levels(&self, builder: &Builder<'f>, levels: &[Level], tile: &Tile<'f>) -> Result<()> {
        match levels {
            [] => self.register_tile(builder, tile),
            [Level::Loop(index), rest @ ..] => self
                .tiles(builder, &[*index], tile, &[], &mut |builder, tile, _| {
                    self.levels(builder, rest, tile).map(|()| Vec::new())
                })
                .map(drop),
            [Level::Panel, rest @ ..] => {
                let (first, depth) = (self.schedule.reduced[0], self.schedule.depth as i128);
                let [start, end] = tile.ranges[first];
                builder
                    .for_loop(
                        [start, end, builder.index(depth)?],
                        &[],
                        |builder, start, _| {
                            let mut tile = tile.clone();
                            tile.ranges[first] = [
                                start,
                                builder.operate(
                                    Operator::Min,
                                    builder.apply_with("arith.addi", start, depth)?,
                                    end,
                                )?,
                            ];
                            self.levels(builder, rest, &self.pack(builder, &tile)?)
                                .map(|()| Vec::new())
                        },
                    )
                    .map(drop)
            }
        }
    }

    /// Runs `body` on each tile of the loops `indices`: the whole ones, and then what is left.
    pub(super) fn tiles(
        &self,
        builder: &Builder<'f>,
        indices: &[usize],
        tile: &Tile<'f>,
        carried: &[Value<'f>],
        body: &mut dyn FnMut(&Builder<'f>, &Tile<'f>, &[Value<'f>]) -> Values<'f>,
    ) -> Values<'f> {
        let [index, rest @ ..] = indices else {
            return body(builder, tile, carried);
        };
        let (width, extent) = (
            self.schedule.widths[*index],
            &self.nest.loops[*index].extent,
        );
        let unit = if *index == self.schedule.vector {
            self.schedule.lanes
        } else {
            1
        };
        let (whole, [start, end]) = (
            extent.clone() - extent.clone().apply(Operator::Mod, (width as i128).into()),
            tile.ranges[*index],
        );
        let edge = self.symbols.compute(builder, &whole)?;
        let mut parts = Vec::new();
        if whole.as_constant() != Some(0) {
            parts.push((
                [start, builder.operate(Operator::Min, end, edge)?],
                width / unit,
                false,
            ));
        }
        if whole != *extent {
            // A static remainder is one smaller tile. A dynamic one goes a row or a vector at a time.
            let left = (extent.clone() - whole)
                .as_constant()
                .map(|left| left as usize);
            let is_masked = unit > 1 && left.is_none_or(|left| left % unit != 0);
            parts.push((
                [builder.operate(Operator::Max, start, edge)?, end],
                left.map_or(1, |left| left.div_ceil(unit)),
                is_masked,
            ));
        }
        let mut carried = carried.to_vec();
        for ([start, end], count, is_masked) in parts {
            carried = builder.for_loop(
                [start, end, builder.index((count * unit) as i128)?],
                &carried,
                |builder, origin, carried| {
                    let mut tile = tile.clone();
                    (tile.origins[*index], tile.counts[*index]) = (origin, count);
                    if is_masked {
                        let left = match extent.as_constant() {
                            Some(extent) => builder.index(extent % unit as i128)?,
                            None => builder.apply("arith.subi", &[end, origin])?,
                        };
                        tile.tail = Some(
                            builder.op("vector.create_mask").operands(&[left]).value(
                                self.vectors(builder)
                                    .of(builder.element_type(Element::Bool))?,
                            )?,
                        );
                    }
                    self.tiles(builder, rest, &tile, carried, body)
                },
            )?;
        }
        Ok(carried)
    }

    /// Copies this tile's part of each packed input to its panel. Returns the tile that reads those.
    fn pack(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Result<Tile<'f>> {
        let (schedule, sizes) = (self.schedule, self.schedule.panel_sizes(self.nest));
        let width = Quantity::from(schedule.widths[schedule.vector] as i128);
        let steps: Vec<_> = (1..=sizes.len())
            .map(|inner| product(sizes[inner..].to_vec()) * width.clone())
            .collect();
        let offset = schedule
            .reduced
            .iter()
            .zip(&steps)
            .fold(Quantity::index(schedule.vector), |sum, (&index, step)| {
                sum + Quantity::index(index) * step.clone()
            });
        // The panel's first element is that of the tile's first lane and the range's first point.
        let mut first = Tile {
            origins: tile.ranges.iter().map(|range| range[0]).collect(),
            ..tile.clone()
        };
        first.origins[schedule.vector] = tile.origins[schedule.vector];
        let back = self.scalar(builder, &first, &-offset.clone())?;
        let mut packed = Tile {
            packed: true,
            ..tile.clone()
        };
        for (panel, &input) in schedule.packed.iter().enumerate() {
            let bytes = product(sizes.clone())
                * ((panel * schedule.panel_row_bytes(self.nest)) as i128).into();
            let start = builder.offset(
                self.scratch,
                Element::I8,
                self.symbols.compute(builder, &bytes)?,
            )?;
            packed.places[input] = (
                builder.offset(start, self.element(input), back)?,
                offset.clone(),
            );
        }
        self.tiles(
            builder,
            &schedule.reduced,
            tile,
            &[],
            &mut |builder, tile, _| {
                let target = Tile {
                    places: packed.places.clone(),
                    ..tile.clone()
                };
                for position in positions(tile, &[schedule.vector]) {
                    for &input in &schedule.packed {
                        let (value, (pointer, offset)) = (
                            self.load(builder, tile, input, &position)?,
                            self.address(builder, &target, input, &position)?,
                        );
                        self.vectors(builder).store(
                            pointer,
                            self.element(input),
                            offset,
                            None,
                            value,
                        )?;
                    }
                }
                Ok(Vec::new())
            },
        )?;
        Ok(packed)
    }
}
