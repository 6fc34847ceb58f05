//! Splits each assignment into fills and generics, and opens the loops that it needs around them.

use super::access::Place;
use super::bind::Planner;
use super::stage::{Condition, Stage};
use super::{Array, PlannedOp, Signature, Sort};
use crate::declaration::Role;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::Quantity;
use crate::{AttributeValue, Constant, Element, Function};
use std::slice::from_ref;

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

    /// A new array with a dimension for each of `indices` that is not fixed.
    pub fn temporary(&mut self, element: Element, indices: &[IndexId]) -> Place {
        let mut indices = indices.to_vec();
        indices.retain(|&index| !self.is_fixed(index));
        let shape = indices
            .iter()
            .flat_map(|&index| self.extents_of(index))
            .collect();
        self.plan.arrays.push(Array { element, shape });
        Place {
            array: self.plan.arrays.len() - 1,
            subscripts: indices
                .iter()
                .map(|&index| self.formula.plain(index))
                .collect(),
            indices,
        }
    }

    /// Gives a start to each output that is accumulated into or partly written, but not passed.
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
                (false, Contents::Kept) => self.clear(array),
                (false, Contents::Accumulated(function)) => {
                    let identity =
                        super::reduce::identity(function, self.plan.arrays[array].element)?;
                    self.plan.steps.push(PlannedOp::Fill(array, identity));
                }
                (false, Contents::Required) => fail!(
                    "`{name}` is read before it is written, so it must be passed with `.into(..)`"
                ),
            }
        }
        Ok(())
    }

    pub fn clear(&mut self, array: usize) {
        let zero = Constant::of(0, self.plan.arrays[array].element);
        self.plan.steps.push(PlannedOp::Fill(array, zero));
    }

    /// Plans all that the formula does.
    pub fn actions(&mut self) -> Result<()> {
        let (formula, mut done) = (self.formula, 0);
        for (array, items) in &formula.tables {
            let mut stage = Stage::new(self, &[], &[])?;
            let items = items.iter().map(|&item| stage.value(item));
            let items = items.collect::<Result<Vec<_>>>()?;
            let table = PlannedOp::Table(*array, stage.into_generic(&items));
            self.plan.steps.push(table);
        }
        while let Some(action) = formula.actions.get(done) {
            if let Some(lockstep) = self.lockstep(done) {
                done += self.in_lockstep(lockstep)?;
                continue;
            }
            match *action {
                Action::Assign(ref assignment) => self.assignment(assignment)?,
                Action::Sort {
                    keys,
                    values,
                    positions,
                    dimension,
                    descending,
                } => {
                    let before = &formula.tensors[keys].shape[..dimension];
                    let axis = before.iter().map(|each| self.sizes_of(each).len()).sum();
                    self.plan.steps.push(PlannedOp::Sort(Sort {
                        keys,
                        values,
                        positions,
                        axis,
                        descending,
                    }));
                }
            }
            done += 1;
        }
        Ok(())
    }

    pub fn assignment(&mut self, assignment: &Assignment) -> Result<()> {
        self.unless_empty(&assignment.indices, &mut |planner| {
            planner.in_order(assignment)
        })
    }

    /// Plans an assignment inside the loops that its order needs.
    fn in_order(&mut self, assignment: &Assignment) -> Result<()> {
        let (formula, outer) = (self.formula, self.scope.clone());
        let mut ways = assignment.order.loops.clone();
        let scanned = ways.pop_if(|&mut (index, _)| self.can_scan(assignment, index));
        ways.extend(
            self.scattering(assignment)
                .into_iter()
                .map(|index| (index, Direction::Up)),
        );
        if ways.iter().any(|&(index, _)| !self.is_fixed(index)) {
            let reads_target = |node| {
                formula
                    .reads(node)
                    .any(|(_, read)| read.tensor == assignment.target)
            };
            for root in assignment.roots() {
                self.hoist_invariants(root, true, &reads_target)?;
            }
        }
        self.repeat(&ways, &mut |planner| match scanned {
            Some((index, _)) => planner.scan(assignment, index),
            None => planner.all_at_once(assignment),
        })?;
        self.scope = outer;
        Ok(())
    }

    /// Whether one generic can run along `index`, with the latest elements in its accumulators.
    fn can_scan(&self, assignment: &Assignment, index: IndexId) -> bool {
        let (recent, element) = (
            &assignment.order.recent,
            self.plan.arrays[assignment.target].element,
        );
        // A reduction runs before the scan, and the conditions around it with it.
        let nodes = self.formula.descendants(assignment.value);
        let has = |root, wanted: &dyn Fn(NodeId) -> bool| {
            self.formula.descendants(root).into_iter().any(wanted)
        };
        let is_reduction =
            |node: NodeId| matches!(self.formula.nodes[node].kind, NodeKind::Reduce(_));
        let guards_reduction = |node: NodeId| match self.formula.nodes[node].kind {
            NodeKind::If(condition, ..) => {
                has(node, &is_reduction)
                    && has(condition, &|read| recent.iter().any(|each| each.0 == read))
            }
            _ => false,
        };
        if has(assignment.value, &is_reduction) && nodes.into_iter().any(guards_reduction) {
            return false;
        }
        let is_plain = (self.formula).is_plain(&assignment.indices, &assignment.subscripts)
            && (recent.iter()).all(|&(read, _)| self.guard_of(read) != Some(Guard::Border));
        // An accumulator of narrow floats would be widened, and so differ from the element.
        element.wide() == element
            && !self.is_fixed(index)
            && !recent.is_empty()
            && (is_plain || self.continued_axis(assignment, index).is_some())
    }

    /// What keeps `node` in range, if it is a read.
    fn guard_of(&self, node: NodeId) -> Option<Guard> {
        match &self.formula.nodes[node].kind {
            NodeKind::Read(read) => Some(read.guard),
            _ => None,
        }
    }

    /// The dimension in which a scan along `index` goes on from elements that are there already, as in
    /// `y[[i + 1]] = y[[i]] + ..`, and the first position that it writes.
    fn continued_axis(&self, assignment: &Assignment, index: IndexId) -> Option<(usize, i128)> {
        let (formula, mut others) = (self.formula, assignment.subscripts.clone());
        let axis = assignment.indices.iter().position(|&own| own == index)?;
        let Subscript::Affine(own) = std::mem::replace(others.get_mut(axis)?, formula.plain(index))
        else {
            return None;
        };
        let first = (own - Quantity::index(index)).as_constant()?;
        let is_affine = |&(node, _): &(NodeId, _)| {
            self.guard_of(node) == Some(Guard::Sizes) && formula.nodes[node].children().is_empty()
        };
        let is_fit = formula.is_plain(&assignment.indices, &others)
            && assignment.order.recent.iter().all(is_affine)
            && assignment
                .order
                .recent
                .iter()
                .all(|it| it.1 as i128 <= first);
        is_fit.then_some((axis, first))
    }

    fn scan(&mut self, assignment: &Assignment, index: IndexId) -> Result<()> {
        let (formula, mut recent) = (self.formula, assignment.order.recent.clone());
        let element = self.plan.arrays[assignment.target].element;
        let mut parallel = assignment.indices.clone();
        parallel.retain(|&other| other != index);
        let depth = recent.iter().map(|&(_, distance)| distance).max();
        let mut places =
            Vec::from_iter((0..depth.unwrap_or(1)).map(|_| self.temporary(element, &parallel)));
        // One accumulator can start as the padding, and then needs no test.
        let padded =
            formula
                .descendants(assignment.value)
                .into_iter()
                .find_map(|node| match formula.nodes[node].kind {
                    NodeKind::If(_, read, padding)
                        if recent == [(read, 1)] && self.guard_of(read) == Some(Guard::Branch) =>
                    {
                        Some((node, padding))
                    }
                    _ => None,
                });
        match padded {
            _ if let Some((axis, first)) = self.continued_axis(assignment, index) => {
                for (place, back) in places.iter().zip(1..) {
                    let mut start = assignment.subscripts.clone();
                    start[axis] = Subscript::Affine((first - back).into());
                    self.generic(from_ref(place), &[], |stage| {
                        Ok(vec![stage.element(
                            assignment.target,
                            &start,
                            Guard::Sizes,
                        )?])
                    })?;
                }
            }
            Some((node, padding))
                if matches!(
                    formula.nodes[padding].kind,
                    NodeKind::Literal(_) | NodeKind::Limit(_)
                ) =>
            {
                self.elementwise(&places[0], padding, &[])?;
                recent = vec![(node, 1)];
            }
            _ => {
                for place in &places {
                    self.clear(place.array);
                }
            }
        }
        let depth = places.len();
        places.push(place_of(assignment));
        self.generic(&places, &[index], |stage| {
            let latest = Vec::from_iter((0..depth).map(|slot| stage.output(slot)));
            for (node, distance) in recent {
                if stage.planner.guard_of(node) == Some(Guard::Sizes) {
                    stage.carried.insert(node, latest[distance - 1]);
                } else {
                    stage.body.remember(node, latest[distance - 1]);
                }
            }
            let value = stage.value(assignment.value)?;
            Ok([&[value], &latest[..depth - 1], &[value]].concat())
        })
    }

    /// Plans an assignment for all points of the indices that are not fixed, in no order.
    fn all_at_once(&mut self, assignment: &Assignment) -> Result<()> {
        let (formula, place) = (self.formula, &place_of(assignment));
        let value = self.without_idle_casts(assignment.value);
        let is_target = |node: NodeId| matches!(&formula.nodes[node].kind, NodeKind::Read(read) if read.tensor == assignment.target);
        let is_place = |node: NodeId| matches!(&formula.nodes[node].kind, NodeKind::Read(read) if is_target(node) && read.subscripts == place.subscripts);
        // A reduction runs in the target itself, unless it reads it or would be repeated along it.
        let in_place = |node: NodeId| {
            let spans = |index: &IndexId| {
                formula.nodes[node].indices.contains(index)
                    || self.is_fixed(*index)
                    || formula.indices[*index].extent == Dimension::Size(1.into())
            };
            match &formula.nodes[node].kind {
                NodeKind::Reduce(reduce)
                    if assignment.indices.iter().all(spans)
                        && !matches!(&reduce.combiner, Combiner::Fold(parts, _) if parts.len() > 1)
                        && !self.scope.hoisted.contains_key(&node)
                        && !formula.descendants(node).into_iter().any(is_target) =>
                {
                    Some(reduce)
                }
                _ => None,
            }
        };
        if let Some(reduce) = in_place(value) {
            return self.reduce_into(from_ref(place), reduce, &[]);
        }
        if let NodeKind::Apply(operator, arguments) = &formula.nodes[value].kind
            && let [first, second] = arguments[..]
            && let Some(other) = is_place(first)
                .then_some(second)
                .or(is_place(second).then_some(first))
            && let Some(reduce) = in_place(self.without_idle_casts(other))
            && matches!(reduce.combiner, Combiner::With(combiner) if self.function(combiner) == self.function(*operator))
            && self.running(place, reduce).is_none()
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

    pub fn elementwise(
        &mut self,
        place: &Place,
        value: NodeId,
        conditions: &[Condition],
    ) -> Result<()> {
        let is_whole = self.is_whole(place);
        let mut stage = Stage::new(self, from_ref(place), &[])?;
        let unused = stage.body.integer(0, stage.planner.element_of(value));
        let value = stage.guarded(conditions, value, unused)?;
        if let Some(constant) = stage.body.known(value)
            && is_whole
        {
            return self.fill(place, constant);
        }
        let generic = stage.into_generic(&[value]);
        self.add_generic(generic);
        Ok(())
    }

    pub fn fill(&mut self, place: &Place, value: Constant) -> Result<()> {
        if self.is_whole(place) {
            self.plan.steps.push(PlannedOp::Fill(place.array, value));
            return Ok(());
        }
        let element = self.plan.arrays[place.array].element;
        self.generic(from_ref(place), &[], |stage| {
            Ok(vec![stage.body.constant(value, element)])
        })
    }

    /// Whether `place` is all of its array, even in the current round.
    fn is_whole(&self, place: &Place) -> bool {
        let extents = place
            .indices
            .iter()
            .flat_map(|&index| self.extents_of(index));
        self.formula.is_plain(&place.indices, &place.subscripts)
            && Vec::from_iter(extents) == self.plan.arrays[place.array].shape
            && !place.indices.iter().any(|&index| self.is_fixed(index))
    }
}

fn place_of(assignment: &Assignment) -> Place {
    Place {
        array: assignment.target,
        indices: assignment.indices.clone(),
        subscripts: assignment.subscripts.clone(),
    }
}
