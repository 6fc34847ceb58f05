//! Builds one `linalg.generic`: its loops, the maps of what it reads, and its body.

use super::bind::Planner;
use super::body::{InstructionKind, IntegerPredicate};
use super::body_builder::{BodyBuilder, Scalar};
use super::{Access, Array, Generic, GenericId, Loop, PlannedOp};
use crate::declaration::Role;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::{self, Quantity, Variable};
use crate::{AttributeValue, Constant, Element, Function};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// An `if` that encloses a value, and whether the value is in its first branch.
pub type Condition = (NodeId, bool);

pub struct Stage<'p, 'a> {
    pub planner: &'p mut Planner<'a>,
    pub body: BodyBuilder,
    /// The indices in order of first use.
    indices: Vec<IndexId>,
    /// How many of them index the outputs.
    parallel: usize,
    /// The loops of each index: one, or any number for `..`.
    positions: BTreeMap<IndexId, Range<usize>>,
    loops: Vec<Loop>,
    inputs: Vec<Access>,
    outputs: Vec<usize>,
    conditions: Vec<Condition>,
}

impl<'p, 'a> Stage<'p, 'a> {
    pub fn new(
        planner: &'p mut Planner<'a>,
        parallel: &[IndexId],
        reduced: &[IndexId],
        outputs: Vec<usize>,
    ) -> Self {
        let (declaration, formula) = (planner.declaration, planner.formula);
        let indices = [parallel, reduced].concat();
        // The indices that `loops(..)` lists trade places among themselves.
        let rank = |index: &IndexId| {
            declaration
                .loops
                .iter()
                .position(|name| name.text == formula.indices[*index].name)
        };
        let mut listed: Vec<_> = indices
            .iter()
            .filter(|index| rank(index).is_some())
            .collect();
        listed.sort_by_key(|index| rank(index));
        let mut listed = listed.into_iter();
        let (mut positions, mut loops) = (BTreeMap::new(), Vec::new());
        for index in &indices {
            let index = rank(index).and_then(|_| listed.next()).unwrap_or(index);
            let (first, reduces) = (loops.len(), reduced.contains(index));
            loops.extend(
                planner
                    .sizes_of(&formula.indices[*index].extent)
                    .into_iter()
                    .map(|extent| Loop { extent, reduces }),
            );
            positions.insert(*index, first..loops.len());
        }
        let body = BodyBuilder::new(
            declaration
                .stock
                .is_none()
                .then(|| declaration.name.text.clone()),
        );
        Self {
            planner,
            body,
            indices,
            parallel: parallel.len(),
            positions,
            loops,
            inputs: Vec::new(),
            outputs,
            conditions: Vec::new(),
        }
    }

    /// What an output holds so far.
    pub fn output(&mut self, position: usize) -> Scalar {
        let element = self.planner.plan.arrays[self.outputs[position]].element;
        self.body
            .push(InstructionKind::Output(position), &[], element)
    }

    /// `node` where all `conditions` hold, and `otherwise` elsewhere.
    pub fn guarded(
        &mut self,
        conditions: &[Condition],
        node: NodeId,
        otherwise: Scalar,
    ) -> Result<Scalar> {
        let [(condition, side), rest @ ..] = conditions else {
            return self.value(node);
        };
        self.branch(*condition, |stage, taken| {
            if taken == *side {
                stage.guarded(rest, node, otherwise)
            } else {
                Ok(otherwise)
            }
        })
    }

    fn branch(
        &mut self,
        condition: NodeId,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Scalar>,
    ) -> Result<Scalar> {
        let test = self.value(condition)?;
        if let Some(known) = self.body.known_integer(test) {
            return arm(self, known == 1);
        }
        let [then, otherwise] = [true, false].map(|side| {
            self.conditions.push((condition, side));
            self.body.open_branch();
            let value = arm(self, side);
            self.conditions.pop();
            value.map(|value| (self.body.close_branch(), value))
        });
        Ok(self.body.join(test, then?, otherwise?))
    }

    fn value(&mut self, node: NodeId) -> Result<Scalar> {
        if let Some(scalar) = self.body.recall(node) {
            return Ok(scalar);
        }
        let element = self.planner.element_of(node);
        let scalar = match &self.planner.formula.nodes[node].kind {
            NodeKind::Literal(literal) => self.literal(*literal, element)?,
            NodeKind::Limit(limit) => self.body.constant(limit.value(element), element),
            NodeKind::Attribute(attribute) => match self.planner.plan.attributes[*attribute] {
                AttributeValue::Scalar(value) => self.body.constant(value, element),
                _ => unreachable!("attributes are checked against their kinds"),
            },
            NodeKind::Integer(item) => {
                let value = self.quantity(&Quantity::from(*item));
                self.body.cast(value, element)
            }
            NodeKind::Quantity(quantity) => self.quantity(quantity),
            NodeKind::Read(read) => self.read(read)?,
            NodeKind::Apply(operator, arguments) => {
                let arguments: Result<Vec<_>> = arguments
                    .iter()
                    .map(|&argument| self.value(argument))
                    .collect();
                self.body
                    .checked_apply(self.planner.function(*operator), &arguments?, element)?
            }
            &NodeKind::If(condition, then, otherwise) => self
                .branch(condition, |stage, side| {
                    stage.value(if side { then } else { otherwise })
                })?,
            NodeKind::Reduce(reduce) => self.hoist(node, reduce)?,
            NodeKind::Accumulator(_) => self.output(0),
        };
        self.body.remember(node, scalar);
        Ok(scalar)
    }

    fn literal(&mut self, literal: Constant, element: Element) -> Result<Scalar> {
        let whole = match literal {
            Constant::Integer(number) => number,
            Constant::Float(number) => number as i128,
        };
        if !element.part().is_float() && Constant::of(whole, element) != Constant::Integer(whole) {
            fail!("the literal `{whole}` is out of range for `{element}`");
        }
        Ok(self.body.constant(literal, element))
    }

    /// `quantity` in terms of this stage's loops and the plan's extents.
    fn localise(&self, quantity: &Quantity) -> Quantity {
        self.planner
            .lower(quantity)
            .substitute(|variable| match variable {
                Variable::Index(index) => Some(Quantity::index(self.positions[&index].start)),
                _ => None,
            })
    }

    pub fn quantity(&mut self, quantity: &Quantity) -> Scalar {
        self.compute(&self.localise(quantity))
    }

    fn compute(&mut self, local: &Quantity) -> Scalar {
        use quantity::{Operator, Step};
        local.fold(&mut |step| match step {
            Step::Constant(value) => self.body.integer(value, Element::Index),
            Step::Variable(Variable::Index(position)) => {
                self.body
                    .push(InstructionKind::Loop(position), &[], Element::Index)
            }
            Step::Variable(Variable::Size(extent)) => {
                self.body
                    .push(InstructionKind::Extent(extent), &[], Element::Index)
            }
            Step::Variable(Variable::Attribute { .. }) => {
                unreachable!("attributes are substituted")
            }
            Step::Apply(operator, left, right) => {
                let function = match operator {
                    Operator::Add => Function::Add,
                    Operator::Mul => Function::Mul,
                    Operator::FloorDiv => Function::DivFloor,
                    Operator::Mod => Function::RemEuclid,
                    Operator::Min => Function::Min,
                    Operator::Max => Function::Max,
                };
                self.body.apply(function, &[left, right])
            }
        })
    }

    fn loops_of(&self, indices: &[IndexId]) -> Vec<Quantity> {
        indices
            .iter()
            .flat_map(|index| self.positions[index].clone())
            .map(Quantity::index)
            .collect()
    }

    /// A read goes through an indexing map if it can, and is a load in the body if not.
    fn read(&mut self, read: &Read) -> Result<Scalar> {
        if self.outputs == [read.tensor] {
            return Ok(self.output(0));
        }
        if self.planner.uniform.contains(&read.tensor) {
            return Ok(self.input(read.tensor, Vec::new()));
        }
        let mut parts = Vec::new();
        for subscript in &read.subscripts {
            match subscript {
                Subscript::Affine(quantity) => parts.push(Ok(self.localise(quantity))),
                Subscript::Batch(index) => {
                    parts.extend(self.loops_of(&[*index]).into_iter().map(Ok))
                }
                Subscript::Computed(node) => parts.push(Err(*node)),
            }
        }
        let is_static = |quantity: &Quantity| {
            quantity
                .variables()
                .iter()
                .all(|variable| matches!(variable, Variable::Index(_)))
        };
        if let Some(subscripts) = parts
            .iter()
            .map(|part| part.clone().ok().filter(is_static))
            .collect()
        {
            return Ok(self.input(read.tensor, subscripts));
        }
        let mut position = Vec::new();
        for (axis, part) in parts.into_iter().enumerate() {
            position.push(match part {
                Ok(quantity) => self.compute(&quantity),
                Err(node) if read.guard == Guard::Branch => self.value(node)?,
                Err(node) => {
                    let size = self.planner.plan.arrays[read.tensor].shape[axis].clone();
                    let (value, size) = (self.value(node)?, self.compute(&size));
                    // Unsigned, a negative position is too large.
                    let inside = self
                        .body
                        .compare_integers(IntegerPredicate::Ult, value, size);
                    let (op, name) = (
                        &self.planner.declaration.name,
                        &self.planner.formula.tensors[read.tensor].name,
                    );
                    self.body.assert(
                        inside,
                        format!("`{op}`: `{name}` is read out of range in dimension {axis}"),
                    );
                    value
                }
            });
        }
        let element = self.planner.plan.arrays[read.tensor].element;
        Ok(self
            .body
            .push(InstructionKind::Load(read.tensor), &position, element))
    }

    fn access(&self, array: usize, subscripts: Vec<Quantity>) -> Access {
        let shape = &self.planner.plan.arrays[array].shape;
        let extent = |(subscript, size): (&Quantity, &Quantity)| {
            subscript
                .as_index()
                .map_or(size, |position| &self.loops[position].extent)
                .clone()
        };
        let window: Vec<_> = subscripts.iter().zip(shape).map(extent).collect();
        Access {
            array,
            window: (window != *shape).then_some(window),
            subscripts,
        }
    }

    fn input(&mut self, array: usize, subscripts: Vec<Quantity>) -> Scalar {
        let access = self.access(array, subscripts);
        let position = self
            .inputs
            .iter()
            .position(|input| *input == access)
            .unwrap_or_else(|| {
                self.inputs.push(access);
                self.inputs.len() - 1
            });
        self.body.push(
            InstructionKind::Input(position),
            &[],
            self.planner.plan.arrays[array].element,
        )
    }

    /// Computes a reduction into a temporary, in an earlier stage, and reads that.
    fn hoist(&mut self, node: NodeId, reduce: &Reduce) -> Result<Scalar> {
        let nodes = &self.planner.formula.nodes;
        let mut conditions = self.conditions.clone();
        conditions.retain(|&(condition, _)| {
            self.can_fail(node) && nodes[condition].accumulators.is_empty()
        });
        let needs = |index: &&IndexId| {
            conditions
                .iter()
                .map(|condition| &condition.0)
                .chain([&node])
                .any(|&node| nodes[node].indices.contains(index))
        };
        let indices: Vec<_> = self.indices.iter().filter(needs).copied().collect();
        let array = self
            .planner
            .temporary(self.planner.element_of(node), &indices);
        self.planner
            .reduce_into((array, &indices), reduce, &conditions)?;
        Ok(self.input(array, self.loops_of(&indices)))
    }

    /// Whether `root` holds a gather or an integer division.
    fn can_fail(&self, root: NodeId) -> bool {
        use Function::*;
        let formula = self.planner.formula;
        formula
            .descendants(root)
            .into_iter()
            .any(|node| match &formula.nodes[node].kind {
                NodeKind::Read(read) => {
                    read.guard == Guard::Branch || !formula.nodes[node].children().is_empty()
                }
                NodeKind::Quantity(quantity) => !quantity.divisors().is_empty(),
                NodeKind::Apply(operator, _) => {
                    let divides = matches!(
                        self.planner.function(*operator),
                        Div | Rem | DivUnsigned | DivFloor | DivCeil | RemEuclid | Pow
                    );
                    divides && !self.planner.element_of(node).part().is_float()
                }
                _ => false,
            })
    }

    /// Adds an input that lends its sizes to the loops that no operand bounds.
    fn bound_loops(&mut self) {
        let subscripts = self.inputs.iter().flat_map(|input| &input.subscripts);
        let bounded: BTreeSet<_> = subscripts.filter_map(Quantity::as_index).collect();
        let free: Vec<_> = (0..self.loops.len())
            .filter(|position| self.loops[*position].reduces && !bounded.contains(position))
            .collect();
        if free.is_empty() {
            return;
        }
        let shape: Vec<_> = free
            .iter()
            .map(|&position| self.loops[position].extent.clone())
            .collect();
        let (tensors, arrays) = (&self.planner.formula.tensors, &mut self.planner.plan.arrays);
        let lender = tensors
            .iter()
            .zip(&*arrays)
            .position(|(tensor, array)| tensor.role == Some(Role::Shape) && array.shape == shape);
        let array = lender.unwrap_or_else(|| {
            arrays.push(Array {
                element: arrays[self.outputs[0]].element,
                shape,
            });
            arrays.len() - 1
        });
        self.input(array, free.into_iter().map(Quantity::index).collect());
    }

    pub fn finish(mut self, yields: &[Scalar]) {
        self.bound_loops();
        let written = self.loops_of(&self.indices[..self.parallel]);
        let outputs: Vec<_> = self
            .outputs
            .iter()
            .map(|&array| self.access(array, written.clone()))
            .collect();
        // Inputs go in declared order, as those of a named op do.
        let mut inputs: Vec<_> = self.inputs.into_iter().enumerate().collect();
        inputs.sort_by_key(|(_, input)| input.array);
        let mut input_position = vec![0; inputs.len()];
        for (position, (original, _)) in inputs.iter().enumerate() {
            input_position[*original] = position;
        }
        let inputs: Vec<_> = inputs.into_iter().map(|(_, input)| input).collect();

        let body = self.body.finish(yields, &input_position);
        self.planner.plan.steps.push(PlannedOp::Generic(Generic {
            loops: self.loops,
            inputs,
            outputs,
            body,
            id: GenericId::unique(),
        }));
    }
}
