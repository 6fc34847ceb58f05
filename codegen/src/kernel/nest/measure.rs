//! The sizes and costs of a nest: exact as quantities, or as estimates to choose by.

use super::{Effects, Nest};
use opsmith_builder::model::quantity::{Operator, Quantity, Variable};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::instructions;
use opsmith_transforms::stock::symbols::product;

/// What a dynamic size is taken to be.
const TYPICAL_SIZE: i128 = 256;

/// Work is counted in vectors of this many lanes.
const TYPICAL_LANES: i128 = 16;

impl<'f> Nest<'f> {
    /// The width of a cut loop, if `variable` is the extent of its block.
    fn width(&self, variable: Variable) -> Option<i128> {
        let Variable::Size(position) = variable else {
            return None;
        };
        let position = position
            .checked_sub(self.symbols.values.len())
            .filter(|position| position % 2 == 1)?;
        Some(self.widths[position / 2] as i128)
    }

    /// `quantity` in a whole block.
    pub fn in_whole_block(&self, quantity: &Quantity) -> Quantity {
        quantity.substitute(|variable| self.width(variable).map(Quantity::from))
    }

    /// Computes, outside the kernel, the most that a size can be in any block.
    pub fn at_most(&self, builder: &Builder<'f>, size: &Quantity) -> Result<Value<'f>> {
        self.symbols.compute(builder, &self.in_whole_block(size))
    }

    pub fn estimate(&self, quantity: &Quantity) -> f64 {
        quantity
            .evaluate(|variable| self.width(variable).or(Some(TYPICAL_SIZE)))
            .unwrap_or(TYPICAL_SIZE) as f64
    }

    pub fn extent(&self, index: usize) -> f64 {
        self.estimate(&self.loops[index].extent)
    }

    /// About how many elements of an operand are used, if the loops have these extents.
    pub fn elements(&self, operand: usize, extent: impl Fn(usize) -> f64) -> f64 {
        let span = |subscript: &Quantity| {
            1.0 + subscript
                .indices()
                .into_iter()
                .map(|index| extent(index) - 1.0)
                .sum::<f64>()
        };
        self.operands[operand]
            .access
            .subscripts
            .iter()
            .map(span)
            .product()
    }

    pub fn bytes(&self, operand: usize, extent: impl Fn(usize) -> f64) -> f64 {
        self.elements(operand, extent) * self.operands[operand].element.bytes() as f64
    }

    /// The most elements that it reads of any one input that `writers` may write.
    pub fn elements_from(&self, writers: &Effects<'f>) -> f64 {
        let is_written = |&input: &usize| {
            let value = self.operands[input].access.value;
            value.type_ref().is_memref() && writers.may_write(value)
        };
        let inputs = (0..self.generic.inputs.len()).filter(is_written);
        inputs
            .map(|input| self.elements(input, |index| self.extent(index)))
            .fold(0.0, f64::max)
    }

    /// Whether it is like a contraction: of several inputs, none has an element for each of its points.
    pub fn contracts(&self) -> bool {
        let inputs = || {
            self.used_inputs()
                .filter(|&input| self.active().any(|index| self.depends(input, index)))
        };
        inputs().count() > 1
            && inputs().all(|input| self.active().any(|index| !self.depends(input, index)))
    }

    /// Roughly the instructions of one point.
    pub fn cost(&self) -> usize {
        self.ops.iter().copied().map(instructions).sum()
    }

    fn points(&self) -> Quantity {
        product(self.loops.iter().map(|each| each.extent.clone()))
    }

    /// Roughly its vector instructions.
    pub fn work(&self) -> Quantity {
        (self.points() * (self.cost() as i128).into())
            .apply(Operator::FloorDiv, TYPICAL_LANES.into())
    }

    /// Its arithmetic, where a function such as `exp` counts once and a conversion not at all.
    pub fn operations(&self) -> Quantity {
        let counts = |op: &&Op| {
            let keeps_type = op.results().any(|result| {
                op.operand(0)
                    .is_some_and(|first| first.type_ref() == result.type_ref())
            });
            keeps_type
                && op
                    .results()
                    .all(|result| result.type_ref().element() != Some(Element::Index))
        };
        let count = self
            .ops
            .iter()
            .filter(counts)
            .map(|op| 1 + i128::from(op.scalar() == Some(ScalarOp::Fma)))
            .sum::<i128>();
        self.points() * count.into()
    }

    /// One if it has an element to write, and zero if not.
    pub fn runs(&self) -> Quantity {
        let parallel = self.loops.iter().filter(|each| !each.reduces);
        product(parallel.map(|each| each.extent.clone().apply(Operator::Min, 1.into())))
    }
}
