//! Splits each assignment into fills and generics. Each reduction is a generic of its own.

use super::bind::Planner;
use super::body::FloatPredicate;
use super::body_builder::Scalar;
use super::stage::{Condition, Stage};
use super::{Array, PlannedOp, Signature};
use crate::declaration::Role;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::{AttributeValue, Constant, Element, Function};

/// An array, and the index of each of its dimensions.
pub type Place<'a> = (usize, &'a [IndexId]);

impl Planner<'_> {
    pub fn function(&self, operator: Operator) -> Function {
        match operator {
            Operator::Fixed(function) => function,
            Operator::Attribute(attribute) => match self.plan.attributes[attribute] {
                AttributeValue::Function(function) => function,
                _ => unreachable!("attributes are checked against their kinds"),
            },
        }
    }

    pub fn element_of(&self, node: NodeId) -> Element {
        self.element(self.formula.nodes[node].element)
    }

    pub fn temporary(&mut self, element: Element, indices: &[IndexId]) -> usize {
        let shape = indices
            .iter()
            .flat_map(|&index| self.sizes_of(&self.formula.indices[index].extent))
            .collect();
        self.plan.arrays.push(Array { element, shape });
        self.plan.arrays.len() - 1
    }

    /// Gives a start to each output that is accumulated into but not passed.
    pub fn start_outputs(&mut self, signature: &Signature) -> Result<()> {
        for (array, tensor) in self.formula.tensors.iter().enumerate() {
            let name = &tensor.name;
            match (
                signature
                    .operands
                    .get(array)
                    .is_some_and(|given| given.passed),
                tensor.contents,
            ) {
                (true, _) => {}
                (false, _) if !matches!(tensor.role, None | Some(Role::Output)) => {
                    fail!("the operand `{name}` is missing")
                }
                (false, Contents::Ignored) => {}
                (false, Contents::Accumulated(function)) => {
                    self.fill_with_identity(array, function)?
                }
                (false, Contents::Required) => fail!(
                    "`{name}` is read before it is written, so it must be passed with `.into(..)`"
                ),
            }
        }
        Ok(())
    }

    fn fill_with_identity(&mut self, array: usize, function: Function) -> Result<()> {
        let identity = identity(function, self.plan.arrays[array].element)?;
        self.plan.steps.push(PlannedOp::Fill(array, identity));
        Ok(())
    }

    pub fn assignment(&mut self, assignment: &Assignment) -> Result<()> {
        let formula = self.formula;
        let place = (assignment.target, &assignment.indices[..]);
        let value = self.without_idle_casts(assignment.value);
        let is_target = |node: NodeId| matches!(&formula.nodes[node].kind, NodeKind::Read(read) if read.tensor == assignment.target);
        // A reduction runs in the target itself, unless it reads it or would be repeated along it.
        let in_place = |node: NodeId| {
            let spans = |index: &IndexId| {
                formula.nodes[node].indices.contains(index)
                    || formula.indices[*index].extent == Dimension::Size(1.into())
            };
            match &formula.nodes[node].kind {
                NodeKind::Reduce(reduce)
                    if assignment.indices.iter().all(spans)
                        && !formula.descendants(node).into_iter().any(is_target) =>
                {
                    Some(reduce)
                }
                _ => None,
            }
        };
        if let Some(reduce) = in_place(value) {
            return self.reduce_into(place, reduce, &[]);
        }
        if let NodeKind::Apply(operator, arguments) = &formula.nodes[value].kind
            && let [first, second] = arguments[..]
            && let Some(other) = is_target(first)
                .then_some(second)
                .or(is_target(second).then_some(first))
            && let Some(reduce) = in_place(self.without_idle_casts(other))
            && matches!(reduce.combiner, Combiner::With(combiner) if self.function(combiner) == self.function(*operator))
        {
            return self.accumulate(place, self.function(*operator), reduce, &[]);
        }
        self.elementwise(place, value, &[])
    }

    fn without_idle_casts(&self, node: NodeId) -> NodeId {
        match &self.formula.nodes[node].kind {
            NodeKind::Apply(operator, inner)
                if self.function(*operator).is_cast()
                    && self.element_of(inner[0]) == self.element_of(node) =>
            {
                self.without_idle_casts(inner[0])
            }
            _ => node,
        }
    }

    fn elementwise(&mut self, place: Place, value: NodeId, conditions: &[Condition]) -> Result<()> {
        let mut stage = Stage::new(self, place.1, &[], vec![place.0]);
        let unused = stage.body.integer(0, stage.planner.element_of(value));
        let value = stage.guarded(conditions, value, unused)?;
        match stage.body.known(value) {
            Some(constant) => self.plan.steps.push(PlannedOp::Fill(place.0, constant)),
            None => stage.finish(&[value]),
        }
        Ok(())
    }

    /// Overwrites `place` with a reduction, computed only where `conditions` hold.
    pub fn reduce_into(
        &mut self,
        place: Place,
        reduce: &Reduce,
        conditions: &[Condition],
    ) -> Result<()> {
        match reduce.combiner {
            Combiner::With(operator) => {
                self.fill_with_identity(place.0, self.function(operator))?;
                self.accumulate(place, self.function(operator), reduce, conditions)
            }
            Combiner::Fold(start) => {
                self.elementwise(place, start, conditions)?;
                let mut stage = Stage::new(self, place.1, &reduce.indices, vec![place.0]);
                let accumulator = stage.output(0);
                let next = stage.guarded(conditions, reduce.body, accumulator)?;
                stage.finish(&[next]);
                Ok(())
            }
            Combiner::Best(comparison) => self.best_position(place, comparison, reduce, conditions),
        }
    }

    fn accumulate(
        &mut self,
        place: Place,
        function: Function,
        reduce: &Reduce,
        conditions: &[Condition],
    ) -> Result<()> {
        let (mut indices, mut body) = (reduce.indices.clone(), reduce.body);
        while let NodeKind::Reduce(inner) = &self.formula.nodes[body].kind
            && matches!(inner.combiner, Combiner::With(combiner) if self.function(combiner) == function)
            && self.formula.nodes[body].indices.len() >= place.1.len() + indices.len()
        {
            indices.extend(&inner.indices);
            body = inner.body;
        }
        let element = self.element_of(body);
        let mut stage = Stage::new(self, place.1, &indices, vec![place.0]);
        let neutral = stage.body.constant(identity(function, element)?, element);
        let operands = [stage.output(0), stage.guarded(conditions, body, neutral)?];
        let next = stage.body.checked_apply(function, &operands, element)?;
        stage.finish(&[next]);
        Ok(())
    }

    /// `argmax` and `argmin`. The first best value wins, and NaN beats every number.
    fn best_position(
        &mut self,
        place: Place,
        comparison: Function,
        reduce: &Reduce,
        conditions: &[Condition],
    ) -> Result<()> {
        let (element, greatest) = (self.element_of(reduce.body), comparison == Function::Gt);
        let values = self.temporary(element, place.1);
        self.fill_with_identity(
            values,
            if greatest {
                Function::Max
            } else {
                Function::Min
            },
        )?;
        self.plan
            .steps
            .push(PlannedOp::Fill(place.0, Constant::Integer(0)));
        let mut stage = Stage::new(self, place.1, &reduce.indices, vec![values, place.0]);
        let (best, position) = (stage.output(0), stage.output(1));
        let value = stage.guarded(conditions, reduce.body, best)?;
        let here = stage.quantity(&crate::quantity::Quantity::index(reduce.indices[0]));
        let body = &mut stage.body;
        let wins = if element.is_float() {
            let predicate = if greatest {
                FloatPredicate::Ugt
            } else {
                FloatPredicate::Ult
            };
            let tests = [
                body.compare_floats(predicate, value, best),
                body.compare_floats(FloatPredicate::Ord, best, best),
            ];
            body.apply(Function::And, &tests)
        } else {
            body.apply(comparison, &[value, best])
        };
        let here = body.cast(here, position.element);
        let next: [Scalar; 2] = [[value, best], [here, position]]
            .map(|[new, old]| body.apply(Function::Select, &[wins, new, old]));
        stage.finish(&next);
        Ok(())
    }
}

fn identity(function: Function, element: Element) -> Result<Constant> {
    let name = function.spelling();
    match function.identity(element) {
        _ if !function.domain().contains(element) => {
            fail!("`{name}` needs {}, not `{element}`", function.domain())
        }
        Some(identity) => Ok(identity),
        None => fail!(
            "`{name}` cannot combine a reduction, since its result depends on the order; use `fold`"
        ),
    }
}
