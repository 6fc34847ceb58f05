//! Runs a long `f32` sum in parts, whose results are added up in `f64`.
//!
//! The error of a running sum grows with its length. Each part runs as the whole reduction would, into
//! the output, and then moves from there to totals in scratch memory. A sum that proves short when
//! it runs has one part, and no totals.

use super::Kernel;
use super::access::Loads;
use super::cost::{LoopId, Nest, OperandId, Schedule};
use super::lanes::Lanes;
use super::loops::Values;
use super::member::Member;
use super::tile::Tile;
use opsmith_builder::model::Element::{F32, F64};
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Sge};
use opsmith_builder::model::quantity::Operator::{FloorDiv, Max, Min};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::numerics::sums::{LONGEST_SHORT_SUM, is_sum};
use opsmith_transforms::stock::symbols::{parts, product};

/// The terms that an accumulator takes in one part. Even equal ones are then off by less than 1e-5.
const PART_TERMS: i128 = 256;

/// Parts slow a contraction down, since it is not waiting for memory.
const LONGEST_SHORT_CONTRACTION: usize = 4 * LONGEST_SHORT_SUM;

/// A sum of more points is long, among however many accumulators they are shared.
const MOST_SHORT_POINTS: i128 = 1 << 16;

#[derive(Debug)]
pub struct Parts {
    /// The outputs that are sums.
    outputs: Vec<OperandId>,
    /// The reductions that are cut, outermost first, each with its iterations in one part.
    cuts: Vec<(LoopId, Quantity)>,
    /// One if the sum is long, and zero if not.
    is_long: Quantity,
}

impl Parts {
    /// `None` if `nest` has no sum that may be long.
    pub fn new(member: &Member, nest: &Nest, schedule: &Schedule) -> Option<Self> {
        let unit = |index| {
            let is_vector = index == schedule.vector;
            let packed = if is_vector {
                1
            } else {
                schedule.packing_widths[index]
            };
            Quantity::from((schedule.widths[index] * packed) as i128)
        };
        let steps = |index| parts(nest.extent(index), unit(index));
        let reduced = || schedule.reduced.iter().copied();
        let terms_in_step = product(reduced().map(|index| {
            // The last vectors of a row all go to one accumulator, so they count for more.
            if index == schedule.vector {
                return 2.into();
            }
            // A short loop, such as that over a filter's columns, does not fill its step.
            nest.extent(index).apply(Min, unit(index))
        }));
        let terms = product(reduced().map(steps)) * terms_in_step.clone();
        let mut longest = LONGEST_SHORT_SUM as i128;
        if nest.contracts() {
            longest = LONGEST_SHORT_CONTRACTION as i128;
        }
        let points = product(reduced().map(|index| nest.extent(index)));
        let excess = (terms - longest.into()).apply(Max, points - MOST_SHORT_POINTS.into());
        let is_long = excess.apply(Max, 0.into()).apply(Min, 1.into());
        // Parts keep the order of the points, unless an outer loop is packed several steps at a time.
        let keeps_order =
            (reduced().rev().skip(1)).all(|index| schedule.packing_widths[index] == 1);
        if nest.in_whole_block(&is_long).as_constant() == Some(0)
            || !(keeps_order || nest.is_reorderable())
        {
            return None;
        }
        let mut outputs = Vec::from_iter(nest.accumulated());
        outputs.retain(|&output| {
            nest.operands[output].element == F32
                && is_sum(&member.generic, member.result_number(output))
        });

        let least = Quantity::from(PART_TERMS)
            .apply(FloorDiv, terms_in_step.apply(Max, 1.into()))
            .apply(Max, 1.into());
        let most_steps =
            ((Quantity::from(1) - is_long.clone()) * longest.into()).apply(Max, least.clone());
        let (mut cuts, mut inner) = (Vec::new(), Quantity::from(1));
        for index in reduced().rev() {
            let count = most_steps
                .clone()
                .apply(FloorDiv, inner.clone().apply(Max, 1.into()));
            inner = inner * steps(index);
            if !inner.is_at_most(&least) {
                cuts.insert(0, (index, count.apply(Max, 1.into()) * unit(index)));
            }
        }
        (!outputs.is_empty()).then_some(Self {
            outputs,
            cuts,
            is_long,
        })
    }

    /// The factors of the number of totals.
    pub fn sizes(&self, nest: &Nest, schedule: &Schedule) -> Vec<Quantity> {
        let width = |index| schedule.width(index);
        let whole = |&index: &LoopId| nest.extent(index) + width(index);
        [self.is_long.clone(), (self.outputs.len() as i128).into()]
            .into_iter()
            .chain(schedule.outer.iter().copied().map(width))
            .chain(schedule.inner.iter().map(whole))
            .collect()
    }
}

/// What is the same for all the parts of a kernel.
pub struct Totals<'a, 'f> {
    parts: &'a Parts,
    memory: Value<'f>,
    is_long: Value<'f>,
    lengths: Vec<(LoopId, Value<'f>)>,
}

impl<'f> Kernel<'_, 'f> {
    /// Runs `emit` with the totals, if the sum may be long.
    pub(super) fn with_totals(
        &self,
        builder: &Builder<'f>,
        emit: impl Fn(&Builder<'f>, Option<&Totals<'_, 'f>>) -> Values<'f>,
    ) -> Values<'f> {
        let Some((parts, memory)) = self.parts else {
            return emit(builder, None);
        };
        let is_long = self.symbols.compute(builder, &parts.is_long)?;
        let is_long = builder.compare_integers(Ne, is_long, builder.index(0)?)?;
        let in_parts = |builder: &Builder<'f>| {
            let mut lengths = Vec::new();
            for (index, length) in &parts.cuts {
                lengths.push((*index, self.symbols.compute(builder, length)?));
            }
            let totals = Totals {
                parts,
                memory,
                is_long,
                lengths,
            };
            emit(builder, Some(&totals))
        };
        // The loop over parts would slow down short rows, but is nothing beside a contraction's tile,
        // whose code is too large to have twice.
        if parts.is_long.as_constant().is_some() || self.nest.contracts() {
            return in_parts(builder);
        }
        builder.if_else(is_long, &[], |builder, is_long| {
            if is_long {
                in_parts(builder)
            } else {
                emit(builder, None)
            }
        })
    }

    /// Runs the reductions of an outer tile, one part after another.
    pub(super) fn in_parts(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        totals: &Totals<'_, 'f>,
    ) -> Values<'f> {
        let mut first = tile.clone();
        first.resumes = Some(builder.truth(false)?);
        let is_last = builder.truth(true)?;
        self.cut(builder, &first, totals, &totals.lengths, is_last)
    }

    fn cut(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        totals: &Totals<'_, 'f>,
        lengths: &[(LoopId, Value<'f>)],
        is_last: Value<'f>,
    ) -> Values<'f> {
        let &[(index, length), ref rest @ ..] = lengths else {
            self.reduce(builder, tile)?;
            return builder.if_else(totals.is_long, &[], |builder, is_long| {
                if is_long {
                    self.collect(builder, tile, totals, is_last)?;
                }
                Ok(Vec::new())
            });
        };
        let end = tile.ranges[index][1];
        self.slices(builder, tile, index, length, |builder, part| {
            let ends = builder.compare_integers(Sge, part.ranges[index][1], end)?;
            let is_last = builder.apply(ScalarOp::AndI, &[is_last, ends])?;
            self.cut(builder, part, totals, rest, is_last)
        })
    }

    /// Adds what a part has left in the outputs to the totals. The outputs get zeros, or after the last
    /// part, the totals.
    fn collect(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        totals: &Totals<'_, 'f>,
        is_last: Value<'f>,
    ) -> Result<()> {
        let (schedule, position) = (self.schedule, tile.first_position());
        let is_across = self.nest.loops[schedule.vector].reduces;
        let add = |builder: &Builder<'f>, cell: &Tile<'f>, mut place: Value<'f>| {
            let vectors = self.vectors(builder);
            let zero = |element| {
                let zero = builder.constant(Constant::Float(-0.0), builder.element_type(element));
                zero.map(Lanes::Uniform)
            };
            for &own in &totals.parts.outputs {
                let (offset, count) = if is_across {
                    (Lanes::Uniform(place), 1)
                } else {
                    (Lanes::Consecutive(place), schedule.lanes)
                };
                let part = self.load(builder, cell, own, &position, &mut Loads::default())?;
                let before = vectors.load(totals.memory, F64, offset, None)?;
                let resumes = Lanes::Uniform(tile.resumes.unwrap_or(is_last));
                let sides = [vectors.select(resumes, before, zero(F64)?)?, part];
                let total = vectors.map(&sides, |sides| {
                    let part = builder.convert(ScalarOp::ExtF, sides[1], F64)?;
                    builder.apply(ScalarOp::AddF, &[sides[0], part])
                })?;
                vectors.store(totals.memory, F64, offset, None, total)?;
                let rounded = vectors.map(&[total], |total| {
                    builder.convert(ScalarOp::TruncF, total[0], F32)
                })?;
                let left = vectors.select(Lanes::Uniform(is_last), rounded, zero(F32)?)?;
                self.store(builder, cell, own, &[(position.clone(), left)])?;
                place = builder.apply_with(ScalarOp::AddI, place, count as i128)?;
            }
            Ok(place)
        };
        let mut region = tile.clone();
        for &index in &schedule.outer {
            let (start, width) = (
                tile.origins[index],
                tile.counts[index] * schedule.cell_width(index),
            );
            let end = builder.apply_with(ScalarOp::AddI, start, width as i128)?;
            region.ranges[index] = [start, builder.operate(Min, end, tile.ranges[index][1])?];
            region.counts[index] = 1;
        }
        let mut indices = [&schedule.outer[..], &schedule.inner[..]].concat();
        indices.sort_by_key(|&index| index == schedule.vector);
        self.each_cell(builder, &indices, &region, builder.index(0)?, &add)?;
        Ok(())
    }

    /// Runs `visit` on each row and vector of the loops `indices`. Unlike a tile, this is not unrolled.
    fn each_cell(
        &self,
        builder: &Builder<'f>,
        indices: &[LoopId],
        region: &Tile<'f>,
        carried: Value<'f>,
        visit: &impl Fn(&Builder<'f>, &Tile<'f>, Value<'f>) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let &[index, ref rest @ ..] = indices else {
            return visit(builder, region, carried);
        };
        let [start, end] = region.ranges[index];
        let step = builder.index(self.schedule.cell_width(index) as i128)?;
        let body = |builder: &Builder<'f>, origin, carried: &[Value<'f>]| {
            let mut cell = region.clone();
            cell.origins[index] = origin;
            if index == self.schedule.vector {
                let left = builder.apply(ScalarOp::SubI, &[end, origin])?;
                let inside = builder.operate(Min, left, step)?;
                cell.tail = Some(self.vectors(builder).tail(inside)?);
            }
            let next = self.each_cell(builder, rest, &cell, carried[0], visit)?;
            Ok(vec![next])
        };
        Ok(builder.for_loop([start, end, step], &[carried], body)?[0])
    }
}
