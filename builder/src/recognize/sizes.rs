//! Shows that the loops of the IR run as far as those of the plan.

use super::compare::State;
use super::ties::{are_equal, given_size};
use crate::Generic;
use crate::ir::Value;
use opsmith_model::ScalarOp;
use opsmith_model::plan::{Extent, Plan};
use opsmith_model::quantity::{Operator, Quantity, Step};
use std::cell::Cell;

/// How many ops are followed to work out one size.
const MOST_STEPS: usize = 200;

struct Sizes<'a, 'f> {
    plan: &'a Plan,
    /// The value of each operand, the output that is compared among them.
    operands: Vec<Option<Value<'f>>>,
    steps: Cell<usize>,
}

pub fn agree<'f>(plan: &Plan, state: &State<'f>, array: usize, target: Value<'f>) -> bool {
    let mut sizes = Sizes {
        plan,
        operands: state.bound.clone(),
        steps: Cell::new(0),
    };
    sizes.operands[array].get_or_insert(target);
    let is_consistent = plan.extents.iter().all(|extent| {
        let dimension = |&(operand, axis): &(usize, usize)| Some((sizes.operands[operand]?, axis));
        let dimensions: Vec<_> = extent.sources.iter().filter_map(dimension).collect();
        are_equal(&state.ops, &dimensions)
    });
    let equals = |wanted: &Quantity, found: &dyn Fn() -> Option<Quantity>| {
        sizes.steps.set(0);
        found().is_some_and(|found| normalized(&found) == normalized(wanted))
    };
    is_consistent
        && plan
            .requirements
            .iter()
            .all(|requirement| requirement.verdict() != Some(false))
        && state.extents.iter().all(|(wanted, sources)| {
            sources
                .iter()
                .any(|&(value, axis)| equals(wanted, &|| sizes.dimension(value, axis)))
        })
        && state
            .sizes
            .iter()
            .all(|(wanted, value)| equals(wanted, &|| sizes.index(*value)))
}

/// `(w - 1) / 2 + 1` and `(w + 1) / 2` are one size. Which form it has depends on when the static
/// sizes were put in.
fn normalized(size: &Quantity) -> Quantity {
    size.fold(&mut |step: Step<Quantity>| match step {
        Step::Constant(value) => value.into(),
        Step::Variable(variable) => variable.into(),
        Step::Apply(Operator::FloorDiv, left, right)
            if let Some((offset, divisor @ 1..)) =
                left.evaluate(|_| Some(0)).zip(right.as_constant()) =>
        {
            let whole = Quantity::from(offset.div_euclid(divisor));
            (left - whole.clone() * right.clone()).apply(Operator::FloorDiv, right) + whole
        }
        Step::Apply(operator, left, right) => left.apply(operator, right),
    })
}

impl<'f> Sizes<'_, 'f> {
    /// Counts a step, and says whether that was one too many.
    fn is_exhausted(&self) -> bool {
        self.steps.replace(self.steps.get() + 1) >= MOST_STEPS
    }

    /// The size of a dimension, in terms of the plan's extents.
    fn dimension(&self, value: Value<'f>, axis: usize) -> Option<Quantity> {
        if self.is_exhausted() {
            return None;
        }
        let shape = value.shape();
        if let Some(size) = *shape.get(axis)? {
            return Some((size as i128).into());
        }
        let is_source = |&(operand, source_axis): &(usize, usize)| {
            self.operands[operand] == Some(value) && source_axis == axis
        };
        let has_source = |extent: &Extent| extent.sources.iter().any(is_source);
        if let Some(position) = self.plan.extents.iter().position(has_source) {
            let mut sources = self.plan.extents[position].sources.iter();
            let known = sources.find_map(|&(operand, axis)| self.operands[operand]?.shape()[axis]);
            return Some(known.map_or(Quantity::size(position), |size| (size as i128).into()));
        }
        let op = value.definition()?;
        match op.name() {
            _ if let Some(size) = given_size(value, axis) => self.index(size),
            "tensor.cast" => self.dimension(op.operand(0)?, axis),
            _ => {
                let generic = Generic::read(op)?;
                let index = generic.outputs[value.position()].subscripts[axis].as_index()?;
                generic
                    .extent_sources(index)
                    .find_map(|(value, axis)| self.dimension(value, axis))
            }
        }
    }

    /// A value of type `index`, in terms of the plan's extents.
    fn index(&self, value: Value<'f>) -> Option<Quantity> {
        if self.is_exhausted() {
            return None;
        }
        let op = value.definition()?;
        let operand = |position| self.index(op.operand(position)?);
        if matches!(op.name(), "tensor.dim" | "memref.dim") {
            return self.dimension(op.operand(0)?, op.operand(1)?.as_integer()? as usize);
        }
        let operator = match op.scalar()? {
            ScalarOp::Constant => return value.as_integer().map(Quantity::from),
            ScalarOp::SubI => return Some(operand(0)? - operand(1)?),
            ScalarOp::AddI => Operator::Add,
            ScalarOp::MulI => Operator::Mul,
            ScalarOp::FloorDivSI => Operator::FloorDiv,
            ScalarOp::MinSI => Operator::Min,
            ScalarOp::MaxSI => Operator::Max,
            _ => return None,
        };
        Some(operand(0)?.apply(operator, operand(1)?))
    }
}
