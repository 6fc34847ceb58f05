//! Builds one `linalg.generic`: its loops, its operands and its body.

use super::access::Place;
use super::bind::Planner;
use super::body::{Instruction, InstructionKind};
use super::body_builder::{BodyBuilder, Scalar};
use super::triangle::Tie;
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
    /// The indices that are not fixed, in order of first use.
    indices: Vec<IndexId>,
    /// The loops of each index: one, or any number for `..`.
    positions: BTreeMap<IndexId, Range<usize>>,
    pub(super) loops: Vec<Loop>,
    inputs: Vec<Access>,
    pub(super) places: Vec<Place>,
    pub(super) outputs: Vec<Access>,
    pub(super) conditions: Vec<Condition>,
    /// Whether it has a read that might be out of range if its statement had no points.
    pub(super) may_stray: bool,
    /// The checked reads of a scan whose elements are in accumulators.
    pub(super) carried: BTreeMap<NodeId, Scalar>,
}

impl<'p, 'a> Stage<'p, 'a> {
    /// A generic over the indices of the first of `places`, and over `reduced`.
    pub fn new(
        planner: &'p mut Planner<'a>,
        places: &[Place],
        reduced: &[IndexId],
    ) -> Result<Self> {
        let (declaration, formula) = (planner.declaration, planner.formula);
        let parallel = places.first().map_or(&[][..], |place| &place.indices);
        let mut indices = [parallel, reduced].concat();
        indices.retain(|&index| !planner.is_fixed(index));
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
                    .extents_of(*index)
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
        let mut stage = Self {
            planner,
            body,
            indices,
            positions,
            loops,
            inputs: Vec::new(),
            places: places.to_vec(),
            outputs: Vec::new(),
            conditions: Vec::new(),
            may_stray: false,
            carried: BTreeMap::new(),
        };
        for place in places {
            let output = stage.written(place)?;
            stage.outputs.push(output);
        }
        Ok(stage)
    }

    /// What an output holds so far.
    pub fn output(&mut self, position: usize) -> Scalar {
        let element = self.planner.plan.arrays[self.outputs[position].array].element;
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

    pub fn branch(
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

    pub fn value(&mut self, node: NodeId) -> Result<Scalar> {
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
            NodeKind::Read(read) if let Some(&element) = self.carried.get(&node) => {
                self.check(read)?;
                element
            }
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
            NodeKind::Accumulator(_, slot) => self.output(*slot),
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

    /// The loops that `index` stands for, or its values if it is fixed.
    pub fn values_of(&self, index: IndexId) -> Vec<Quantity> {
        let scope = &self.planner.scope;
        let loops = || self.positions[&index].clone().map(Quantity::index);
        match (scope.fixed.get(&index), scope.ties.get(&index)) {
            (Some(values), _) => values.clone(),
            (_, Some(&Tie::Equal(row))) => self.values_of(row),
            (_, Some(&Tie::After(row))) => {
                let pairs = loops().zip(self.values_of(row));
                pairs.map(|(own, row)| own - row).collect()
            }
            _ => loops().collect(),
        }
    }

    /// `quantity` in terms of this stage's loops and the plan's extents and scalars.
    pub fn localise(&self, quantity: &Quantity) -> Quantity {
        self.planner
            .lower(quantity)
            .substitute(|variable| match variable {
                Variable::Index(index) => self.values_of(index).pop(),
                _ => None,
            })
    }

    pub fn quantity(&mut self, quantity: &Quantity) -> Scalar {
        self.compute(&self.localise(quantity))
    }

    pub fn compute(&mut self, local: &Quantity) -> Scalar {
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
            Step::Variable(Variable::Scalar(scalar)) => {
                self.body
                    .push(InstructionKind::Scalar(scalar), &[], Element::Index)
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

    pub fn input(&mut self, access: Access) -> Scalar {
        let element = self.planner.plan.arrays[access.array].element;
        let known = self.inputs.iter().position(|input| *input == access);
        let position = known.unwrap_or(self.inputs.len());
        if known.is_none() {
            self.inputs.push(access);
        }
        self.body
            .push(InstructionKind::Input(position), &[], element)
    }

    /// Computes a reduction into a temporary, in an earlier stage, and reads that.
    fn hoist(&mut self, node: NodeId, reduce: &Reduce) -> Result<Scalar> {
        let (nodes, key) = (&self.planner.formula.nodes, reduce.first_node(node));
        let places = match self.planner.scope.hoisted.get(&key) {
            Some(places) => places.clone(),
            None => {
                let mut conditions = self.conditions.clone();
                conditions.retain(|&(condition, _)| {
                    self.planner.can_fail(node) && nodes[condition].accumulators.is_empty()
                });
                let users =
                    Vec::from_iter(conditions.iter().map(|condition| condition.0).chain([node]));
                let mut indices = self.indices.clone();
                indices.retain(|index| {
                    users
                        .iter()
                        .any(|&user| nodes[user].indices.contains(index))
                });
                let places = self
                    .planner
                    .reduce_apart(reduce, node, &indices, &conditions)?;
                if places.len() > 1 && conditions.is_empty() {
                    self.planner.scope.hoisted.insert(key, places.clone());
                }
                places
            }
        };
        let place = &places[reduce.slot()];
        self.element(place.array, &place.subscripts, Guard::Sizes)
    }

    /// Adds an input that lends its sizes to the loops that no operand bounds.
    fn bound_loops(&mut self) {
        let accesses = self.inputs.iter().chain(&self.outputs);
        let subscripts = accesses.flat_map(|access| &access.subscripts);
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
                element: arrays[self.outputs[0].array].element,
                shape,
            });
            arrays.len() - 1
        });
        self.input(self.whole(array, free.into_iter().map(Quantity::index).collect()));
    }

    pub fn into_generic(mut self, yields: &[Scalar]) -> Generic {
        self.bound_loops();
        // Inputs go in declared order, as those of a named op do.
        let mut inputs: Vec<_> = self.inputs.into_iter().enumerate().collect();
        inputs.sort_by_key(|(_, input)| input.array);
        let mut input_position = vec![0; inputs.len()];
        for (position, (original, _)) in inputs.iter().enumerate() {
            input_position[*original] = position;
        }
        let body = self.body.finish(yields, &input_position);
        let is_assertion = |each: &Instruction| matches!(each.kind, InstructionKind::Assert(_));
        if self.may_stray || body.instructions.iter().any(is_assertion) {
            let extents = self.loops.iter().map(|each| each.extent.clone());
            self.planner.note_risk(extents);
        }
        Generic {
            loops: self.loops,
            inputs: inputs.into_iter().map(|(_, input)| input).collect(),
            outputs: self.outputs,
            body,
            id: GenericId::unique(),
        }
    }
}

impl<'a> Planner<'a> {
    /// Adds the generic over `places` and `reduced` whose body gives what `compute` does.
    pub fn generic(
        &mut self,
        places: &[Place],
        reduced: &[IndexId],
        compute: impl FnOnce(&mut Stage<'_, 'a>) -> Result<Vec<Scalar>>,
    ) -> Result<()> {
        let mut stage = Stage::new(self, places, reduced)?;
        let yields = compute(&mut stage)?;
        let generic = stage.into_generic(&yields);
        self.add_generic(generic);
        Ok(())
    }

    /// A generic must not read an array that it writes. So one of a recurrence writes a temporary, which
    /// is then copied.
    pub fn add_generic(&mut self, mut generic: Generic) {
        let last = generic.outputs.len() - 1;
        let (target, code) = (generic.outputs[last].clone(), &generic.body.instructions);
        let has = |kind: InstructionKind| code.iter().any(|instruction| instruction.kind == kind);
        let is_read = has(InstructionKind::Load(target.array))
            || generic
                .inputs
                .iter()
                .any(|input| input.array == target.array);
        if !is_read || generic.loops.is_empty() {
            return self.plan.steps.push(PlannedOp::Generic(generic));
        }
        let Array { element, shape } = &self.plan.arrays[target.array];
        let (element, mut shape) = (*element, shape.clone());
        if let Some(window) = &target.window {
            shape = window.iter().map(|span| span.size.clone()).collect();
        }
        let apart = Access {
            array: self.plan.arrays.len(),
            subscripts: target.subscripts.clone(),
            window: None,
        };
        self.plan.arrays.push(Array { element, shape });
        let loops = Vec::from_iter(generic.loops.iter().map(|each| Loop {
            extent: each.extent.clone(),
            reduces: false,
        }));
        let copy = |from: &Access, to: &Access| {
            let mut body = BodyBuilder::new(None);
            let value = body.push(InstructionKind::Input(0), &[], element);
            let (inputs, outputs) = (vec![from.clone()], vec![to.clone()]);
            PlannedOp::Generic(Generic {
                loops: loops.clone(),
                inputs,
                outputs,
                body: body.finish(&[value], &[0]),
                id: GenericId::unique(),
            })
        };
        if has(InstructionKind::Output(last)) {
            self.plan.steps.push(copy(&target, &apart));
        }
        generic.outputs[last] = apart.clone();
        self.plan
            .steps
            .extend([PlannedOp::Generic(generic), copy(&apart, &target)]);
    }
}
