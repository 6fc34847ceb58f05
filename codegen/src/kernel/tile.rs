//! Emits one register tile: its accumulators stay in registers while the reductions run.

use super::access::Loads;
use super::cost::{LoopId, OperandId, PerLoop, PerOperand};
use super::lanes::{Lanes, Tail};
use super::loops::Values;
use super::{Kernel, math};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Constant;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use typed_index_collections::ti_vec;

/// The state of the loops that enclose some code.
#[derive(Clone)]
pub struct Tile<'f> {
    /// For each loop: the iterations to run, those in a whole tile, where this tile starts, and how
    /// many rows or vectors it has.
    pub ranges: PerLoop<[Value<'f>; 2]>,
    pub widths: PerLoop<usize>,
    pub origins: PerLoop<Value<'f>>,
    pub counts: PerLoop<usize>,
    /// The lanes of the last vector that are inside the loop.
    pub tail: Option<Tail<'f>>,
    /// The pointer and offset of each operand. A packed one has those of its panel.
    pub places: PerOperand<(Value<'f>, Quantity)>,
    pub packed: bool,
    /// Whether an earlier panel or part has left partial results in the outputs.
    pub resumes: Option<Value<'f>>,
    /// A comparison of the body, and what it gives at all these points.
    pub decided: Option<(Op<'f>, bool)>,
}

/// The position of a cell in its tile: a row or a vector along each loop.
pub type Position = PerLoop<usize>;

pub fn moved(position: &Position, index: LoopId, to: usize) -> Position {
    let mut moved = position.clone();
    moved[index] = to;
    moved
}

impl Tile<'_> {
    /// How far an operand moves with a loop, if it moves evenly.
    pub fn step(&self, operand: OperandId, index: LoopId) -> Option<Quantity> {
        index.step_in(&self.places[operand].1)
    }

    pub fn first_position(&self) -> Position {
        ti_vec![0; self.counts.len()]
    }

    /// Every cell along the loops `indices`, the last of which changes fastest.
    pub fn positions(&self, indices: &[LoopId]) -> Vec<Position> {
        let mut positions = vec![self.first_position()];
        for &index in indices {
            for position in std::mem::take(&mut positions) {
                positions.extend((0..self.counts[index]).map(|to| moved(&position, index, to)));
            }
        }
        positions
    }
}

impl<'f> Kernel<'_, 'f> {
    /// Loads the accumulators, runs the reductions on them, and stores them.
    pub(super) fn register_tile(&self, builder: &Builder<'f>, tile: &Tile<'f>) -> Values<'f> {
        let (nest, schedule, vector) = (self.nest, self.schedule, self.schedule.vector);
        let (mut tile, is_across) = (tile.clone(), nest.loops[vector].reduces);
        if is_across {
            tile.counts[vector] = schedule.widths[vector] / schedule.lanes;
        }
        // The vector loop is last, so the accumulators that are combined lie side by side.
        let mut order = [&schedule.outer[..], &schedule.inner[..]].concat();
        order.retain(|&index| index != vector);
        order.push(vector);
        let cells = tile.positions(&order);
        let mut initial = Vec::new();
        for output in nest.accumulated() {
            initial.extend(self.initial(builder, &tile, output, &cells)?);
        }
        let mut body =
            |builder: &_, tile: &_, carried: &_| self.step(builder, tile, &cells, carried);
        let mut totals = initial;
        for side in self.sides(builder, &tile)? {
            totals = self.tiles(builder, &schedule.reduced, &side, &totals, &mut body)?;
        }
        let group = if is_across { tile.counts[vector] } else { 1 };
        for (output, totals) in nest.accumulated().zip(totals.chunks(cells.len())) {
            let mut stored = Vec::new();
            for (position, totals) in cells.iter().step_by(group).zip(totals.chunks(group)) {
                let total = self.total(builder, &tile, output, position, totals)?;
                stored.push((position.clone(), total));
            }
            self.store(builder, &tile, output, &stored)?;
        }
        Ok(Vec::new())
    }

    /// What a cell of `output` gets of its `accumulators`. Those of a reduction across lanes are combined.
    fn total(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        output: OperandId,
        position: &Position,
        accumulators: &[Value<'f>],
    ) -> Result<Lanes<'f>> {
        let Some((combiner, _)) = self.across(output) else {
            return Ok(Lanes::Varying(accumulators[0]));
        };
        let combine = |left, right: &Value<'f>| {
            let sides = [left, *right];
            match math::expand(builder, self.target, combiner, &sides)? {
                Some(result) => Ok(result),
                None => builder.apply(combiner.name(), &sides),
            }
        };
        let vector = accumulators[1..]
            .iter()
            .try_fold(accumulators[0], combine)?;
        let lanes = self.vectors(builder).fold(vector, combine)?;
        let load = |builder: &Builder<'f>, operand| {
            let start = self.load(builder, tile, operand, position, &mut Loads::default())?;
            Ok(vec![start.value()])
        };
        let start = self.starting(builder, tile, output, &[lanes.type_ref()], load)?;
        combine(start[0], &lanes).map(Lanes::Uniform)
    }

    /// The op that combines the lanes of `output`, and its identity, if a reduction fills them.
    fn across(&self, output: OperandId) -> Option<(Op<'f>, Constant)> {
        if !self.nest.loops[self.schedule.vector].reduces {
            return None;
        }
        self.member.combiner(output)
    }

    /// What the accumulators of an output start from.
    fn initial(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        output: OperandId,
        cells: &[Position],
    ) -> Values<'f> {
        let (element, vectors) = (self.nest.operands[output].element, self.vectors(builder));
        if let Some((_, identity)) = self.across(output) {
            return Ok(vec![vectors.splat(identity, element)?; cells.len()]);
        }
        let types = vec![vectors.of(builder.element_type(element))?; cells.len()];
        self.starting(builder, tile, output, &types, |builder, operand| {
            let (mut loads, mut starts) = (Loads::default(), Vec::new());
            for position in cells {
                let loaded = self.load(builder, tile, operand, position, &mut loads)?;
                starts.push(self.vectors(builder).vector(loaded)?);
            }
            Ok(starts)
        })
    }

    /// What `load` gives of the operand that holds the results of `output` so far.
    fn starting(
        &self,
        builder: &Builder<'f>,
        tile: &Tile<'f>,
        output: OperandId,
        types: &[TypeRef<'f>],
        load: impl Fn(&Builder<'f>, OperandId) -> Values<'f>,
    ) -> Values<'f> {
        let start = self.nest.operands[output].start;
        match tile.resumes {
            Some(resumes) if start != output => {
                builder.if_else(resumes, types, |builder, resumes| {
                    load(builder, if resumes { output } else { start })
                })
            }
            _ => load(builder, start),
        }
    }
}
