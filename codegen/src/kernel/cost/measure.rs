//! The sizes and costs of a nest: exact as quantities, or as estimates to choose by.

use super::{LoopId, Nest, OperandId};
use opsmith_builder::model::quantity::{Operator, Quantity, Variable};
use opsmith_transforms::stock::symbols::product;

/// The estimate of a size or stride that is known only at run time.
pub const TYPICAL_SIZE: i128 = 256;

/// Work is counted in vectors of this many lanes.
const TYPICAL_LANES: i128 = 16;

/// A shorter body waits for memory.
const LEAST_COST: usize = 4;

impl Nest {
    /// The width of a cut loop, if `variable` is the extent of its block.
    fn width(&self, variable: Variable) -> Option<Quantity> {
        let (_, width) = self.cuts.iter().find(|(extent, _)| *extent == variable)?;
        Some(width.clone())
    }

    /// `quantity` in a whole block.
    pub fn in_whole_block(&self, quantity: &Quantity) -> Quantity {
        quantity.substitute(|variable| self.width(variable))
    }

    pub fn estimate(&self, quantity: &Quantity) -> f64 {
        let size = |variable| self.width(variable).and_then(|width| width.as_constant());
        quantity
            .evaluate(|variable| size(variable).or(Some(TYPICAL_SIZE)))
            .unwrap_or(TYPICAL_SIZE) as f64
    }

    /// About how many times a loop runs.
    pub fn trips(&self, index: LoopId) -> f64 {
        self.estimate(&self.loops[index].extent)
    }

    /// About how many points `loops` have together.
    pub fn volume(&self, loops: impl IntoIterator<Item = LoopId>) -> f64 {
        loops.into_iter().map(|index| self.trips(index)).product()
    }

    /// About how many elements of an operand are used, if the loops make these `trips`.
    fn elements_in(&self, operand: OperandId, trips: impl Fn(LoopId) -> f64) -> f64 {
        let span = |subscript| {
            let moves = LoopId::all_in(subscript).map(|index| trips(index) - 1.0);
            1.0 + moves.sum::<f64>()
        };
        self.operands[operand].subscripts.iter().map(span).product()
    }

    pub fn bytes_in(&self, operand: OperandId, trips: impl Fn(LoopId) -> f64) -> f64 {
        self.elements_in(operand, trips) * self.operands[operand].element.bytes() as f64
    }

    pub fn elements(&self, operand: OperandId) -> f64 {
        self.elements_in(operand, |index| self.trips(index))
    }

    pub fn bytes(&self, operand: OperandId) -> f64 {
        self.bytes_in(operand, |index| self.trips(index))
    }

    /// Whether it is like a contraction: of several inputs, none has an element for each of its points.
    pub fn contracts(&self) -> bool {
        let varies = |&input: &_| self.active().any(|index| self.depends(input, index));
        let is_reused = |input| self.active().any(|index| !self.depends(input, index));
        self.inputs().filter(varies).count() > 1 && self.inputs().filter(varies).all(is_reused)
    }

    pub fn points(&self) -> Quantity {
        product(self.loops.keys().map(|index| self.extent(index)))
    }

    /// Roughly its vector instructions.
    pub fn work(&self) -> Quantity {
        (self.points() * (self.body.cost.max(LEAST_COST) as i128).into())
            .apply(Operator::FloorDiv, TYPICAL_LANES.into())
    }

    /// One if it has an element to write, and zero if not.
    pub fn runs(&self) -> Quantity {
        let parallel = self.loops.iter().filter(|each| !each.reduces);
        product(parallel.map(|each| each.extent.clone().apply(Operator::Min, 1.into())))
    }
}
