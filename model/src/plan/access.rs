//! An access is cheapest as an indexing map. One that also moves with a scalar is a map over a slice.
//! Any other is a load in the body.

use super::body::{InstructionKind, IntegerPredicate};
use super::body_builder::Scalar;
use super::stage::Stage;
use super::{Access, Check, PlannedOp, Span};
use crate::Function;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::Operator::{Max, Min, Mod};
use crate::quantity::{Quantity, Variable};

/// Where a value goes, at each point of some indices.
#[derive(Clone)]
pub struct Place {
    pub array: usize,
    pub indices: Vec<IndexId>,
    pub subscripts: Vec<Subscript>,
}

/// The subscript of one dimension, in a stage's terms.
enum Position {
    Inside(Quantity),
    /// It is arithmetic on the loops and on scalars, and has to be checked.
    Unchecked(NodeId),
    Computed(NodeId),
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read(Guard),
    Write,
}

impl Formula {
    /// A computed subscript as arithmetic on the indices. `other` stands in for each part that is not.
    pub(super) fn arithmetic(
        &self,
        node: NodeId,
        other: &mut impl FnMut(NodeId) -> Quantity,
    ) -> Quantity {
        use Function::{Add, Cast, Mul, Sub};
        let is_index = |&part: &NodeId| self.nodes[part].is_index;
        match &self.nodes[node].kind {
            NodeKind::Quantity(quantity)
                if quantity.is_affine() && quantity.divisors().is_empty() =>
            {
                quantity.clone()
            }
            NodeKind::Apply(Operator::Fixed(function), parts) if parts.iter().all(is_index) => {
                match (function, &parts[..]) {
                    (Cast, &[inner]) => self.arithmetic(inner, other),
                    (Add, &[left, right]) => {
                        self.arithmetic(left, other) + self.arithmetic(right, other)
                    }
                    (Sub, &[left, right]) => {
                        self.arithmetic(left, other) - self.arithmetic(right, other)
                    }
                    (Mul, &[left, right]) => {
                        self.arithmetic(left, other) * self.arithmetic(right, other)
                    }
                    _ => other(node),
                }
            }
            _ => other(node),
        }
    }
}

impl Stage<'_, '_> {
    pub(super) fn read(&mut self, read: &Read) -> Result<Scalar> {
        if let Some(last) = self.places.len().checked_sub(1)
            && (self.places[last].array, &self.places[last].subscripts)
                == (read.tensor, &read.subscripts)
        {
            return Ok(self.output(last));
        }
        if self.planner.uniform.contains(&read.tensor) {
            return Ok(self.input(self.whole(read.tensor, Vec::new())));
        }
        self.element(read.tensor, &read.subscripts, read.guard)
    }

    pub(super) fn element(
        &mut self,
        array: usize,
        subscripts: &[Subscript],
        guard: Guard,
    ) -> Result<Scalar> {
        let positions = self.positions(array, subscripts, Use::Read(guard));
        self.may_stray |= guard != Guard::Branch
            && (positions.iter().enumerate()).any(|(axis, each)| !self.is_sure(array, axis, each));
        if let Some(access) = self.mapped(array, &positions, Use::Read(guard))? {
            return Ok(
                match self.outputs.iter().position(|output| *output == access) {
                    Some(output) => self.output(output),
                    None => self.input(access),
                },
            );
        }
        let place = self.checked(array, positions, guard)?;
        let element = self.planner.plan.arrays[array].element;
        Ok(self
            .body
            .push(InstructionKind::Load(array), &place, element))
    }

    /// Makes the checks of `read`, but loads nothing.
    pub(super) fn check(&mut self, read: &Read) -> Result<()> {
        let positions = self.positions(read.tensor, &read.subscripts, Use::Read(read.guard));
        self.checked(read.tensor, positions, read.guard).map(drop)
    }

    /// Computes `positions` in the body, and checks those that nothing else keeps in range.
    fn checked(
        &mut self,
        array: usize,
        positions: Vec<Position>,
        guard: Guard,
    ) -> Result<Vec<Scalar>> {
        let mut place = Vec::new();
        for (axis, position) in positions.into_iter().enumerate() {
            place.push(match position {
                Position::Inside(quantity) => self.compute(&quantity),
                Position::Computed(node) if guard != Guard::Sizes => self.value(node)?,
                Position::Computed(node) | Position::Unchecked(node) => {
                    let size = self.planner.plan.arrays[array].shape[axis].clone();
                    let (value, size) = (self.value(node)?, self.compute(&size));
                    // Unsigned, a negative position is too large.
                    let inside = self
                        .body
                        .compare_integers(IntegerPredicate::Ult, value, size);
                    let message = self.out_of_range(array, axis, Use::Read(guard));
                    self.body.assert(
                        inside,
                        format!("`{}`: {message}", self.planner.declaration.name),
                    );
                    value
                }
            });
        }
        Ok(place)
    }

    pub(super) fn written(&mut self, place: &Place) -> Result<Access> {
        let positions = self.positions(place.array, &place.subscripts, Use::Write);
        match self.mapped(place.array, &positions, Use::Write)? {
            Some(access) => Ok(access),
            None => fail!("the subscripts on the left of a statement are too large for an index"),
        }
    }

    /// Whether `position` is in range with no help from a check, which an empty statement would void.
    fn is_sure(&self, array: usize, axis: usize, position: &Position) -> bool {
        let Position::Inside(position) = position else {
            return false;
        };
        let (planner, scope) = (&*self.planner, &self.planner.scope);
        let size = &planner.plan.arrays[array].shape[axis];
        let stays_inside = |value: Quantity, extent: Quantity| {
            let offset = (position.clone() - value).as_constant();
            offset.is_some_and(|offset| offset >= 0 && (extent + offset.into()).is_at_most(size))
        };
        let mut fixed = (scope.fixed.iter())
            .flat_map(|(&index, values)| values.iter().zip(planner.extents_of(index)));
        let mut loops = self.loops.iter().enumerate();
        fixed.any(|(value, extent)| stays_inside(value.clone(), extent))
            || loops.any(|(index, own)| stays_inside(Quantity::index(index), own.extent.clone()))
            || planner
                .rings
                .get(&array)
                .is_some_and(|ring| ring.dimension == axis)
    }

    fn out_of_range(&self, array: usize, axis: usize, how: Use) -> String {
        let verb = if how == Use::Write { "written" } else { "read" };
        format!(
            "`{}` is {verb} out of range in dimension {axis}",
            self.planner.formula.tensors[array].name
        )
    }

    fn positions(&self, array: usize, subscripts: &[Subscript], how: Use) -> Vec<Position> {
        let (planner, mut positions) = (&*self.planner, Vec::new());
        for (dimension, subscript) in subscripts.iter().enumerate() {
            if let Some(ring) = planner.rings.get(&array)
                && ring.dimension == dimension
                && let Some(step) = planner.formula.symbolic(subscript)
            {
                positions.push(Position::Inside(
                    self.localise(&step).apply(Mod, ring.steps.into()),
                ));
                continue;
            }
            match subscript {
                Subscript::Affine(quantity) => {
                    positions.push(Position::Inside(self.localise(quantity)))
                }
                Subscript::Batch(index) => {
                    positions.extend(self.values_of(*index).into_iter().map(Position::Inside))
                }
                Subscript::Computed(node) => {
                    let size = &planner.plan.arrays[array].shape[positions.len()];
                    positions.push(self.computed(*node, size, how));
                }
            }
        }
        positions
    }

    fn computed(&self, node: NodeId, size: &Quantity, how: Use) -> Position {
        let (formula, scope) = (self.planner.formula, &self.planner.scope);
        if how == Use::Write {
            return Position::Unchecked(node);
        }
        if let Some(quantity) = formula.as_quantity(node)
            && scope.inside.contains(&node)
        {
            return Position::Inside(self.localise(&quantity));
        }
        if scope.fixed.is_empty() && scope.lengths.is_empty() {
            return Position::Computed(node);
        }
        if let NodeKind::Quantity(quantity) = &formula.nodes[node].kind
            && quantity.divisors().is_empty()
        {
            let local = self.localise(quantity);
            if local
                .as_index()
                .is_some_and(|index| self.loops[index].extent == *size)
            {
                return Position::Inside(local);
            }
            // A branch discards what is read out of range, so any element will do there.
            if how == Use::Read(Guard::Branch)
                && local.indices().is_empty()
                && scope.rounds.contains(size)
            {
                return Position::Inside(
                    local
                        .apply(Max, 0.into())
                        .apply(Min, size.clone() - 1.into()),
                );
            }
        }
        let mut is_even = how == Use::Read(Guard::Sizes) && self.conditions.is_empty();
        formula.arithmetic(node, &mut |other| {
            // It is then computed even if there is no point to read at.
            is_even &= self.planner.is_settled(other) && !self.planner.can_fail(other);
            Quantity::default()
        });
        if is_even {
            Position::Unchecked(node)
        } else {
            Position::Computed(node)
        }
    }

    /// An unchecked subscript in terms of the loops and of scalars, which this computes.
    fn evened(&mut self, node: NodeId) -> Result<Quantity> {
        let (formula, mut failure) = (self.planner.formula, Ok(()));
        let quantity = formula.arithmetic(node, &mut |other| {
            self.planner.scalar(other).unwrap_or_else(|error| {
                failure = Err(error);
                Quantity::default()
            })
        });
        failure?;
        Ok(self.localise(&quantity))
    }

    /// The access as a map, over a slice if need be. `None` if it is no such thing.
    fn mapped(&mut self, array: usize, positions: &[Position], how: Use) -> Result<Option<Access>> {
        if positions
            .iter()
            .any(|position| matches!(position, Position::Computed(_)))
        {
            return Ok(None);
        }
        let mut subscripts = Vec::new();
        for position in positions {
            subscripts.push(match position {
                Position::Inside(quantity) => quantity.clone(),
                Position::Unchecked(node) | Position::Computed(node) => self.evened(*node)?,
            });
        }
        let (shape, mut window, mut checks) = (
            self.planner.plan.arrays[array].shape.clone(),
            Vec::new(),
            Vec::new(),
        );
        let mut may_stray = false;
        for (axis, (subscript, size)) in subscripts.iter_mut().zip(&shape).enumerate() {
            let is_inside = matches!(positions[axis], Position::Inside(_));
            let is_static = subscript
                .variables()
                .iter()
                .all(|variable| matches!(variable, Variable::Index(_)));
            if is_inside && is_static && how != Use::Write {
                window.push(self.prefix(subscript, size));
                continue;
            }
            // Outside loops, a subscript with a dynamic size in it is a load, which fusion can see through.
            if is_inside && how != Use::Write && self.planner.scope.fixed.is_empty() {
                return Ok(None);
            }
            let span = match subscript.as_line() {
                _ if subscript.indices().is_empty() => Span {
                    offset: std::mem::take(subscript),
                    size: 1.into(),
                    step: 1,
                },
                Some((index, step @ 1.., offset)) => {
                    *subscript = Quantity::index(index);
                    Span {
                        offset,
                        size: self.loops[index].extent.clone(),
                        step,
                    }
                }
                _ => return Ok(None),
            };
            if !is_inside {
                checks.extend(self.checks(&span, size, self.out_of_range(array, axis, how)));
            }
            may_stray |= ![Use::Write, Use::Read(Guard::Branch)].contains(&how)
                && !self.is_sure(array, axis, &positions[axis]);
            window.push(span);
        }
        if may_stray {
            self.planner
                .note_risk(window.iter().map(|span| span.size.clone()));
        }
        self.planner
            .plan
            .steps
            .extend(checks.into_iter().map(PlannedOp::Check));
        Ok(Some(self.windowed(array, subscripts, window)))
    }

    /// Requires the first and the last element of `span` to be inside a dimension of this `size`.
    fn checks(&self, span: &Span, size: &Quantity, message: String) -> Vec<Check> {
        let last = span.offset.clone() + (span.size.clone() - 1.into()) * span.step.into();
        let mut ends = vec![span.offset.clone(), last];
        // If the last is inside, then so is a first at zero.
        if ends[0] == ends[1] || ends[0] == 0.into() {
            ends.remove(0);
        }
        let unless_empty = Vec::from_iter(self.loops.iter().map(|each| each.extent.clone()));
        let check = |position| Check {
            position,
            size: size.clone(),
            unless_empty: unless_empty.clone(),
            message: message.clone(),
        };
        ends.into_iter().map(check).collect()
    }

    /// As much of a dimension as a map with `subscript` may see.
    fn prefix(&self, subscript: &Quantity, size: &Quantity) -> Span {
        Span::first(match subscript.as_index() {
            Some(index) => self.loops[index].extent.clone(),
            None => size.clone(),
        })
    }

    /// The access through the map `subscripts` from the first element of `array`.
    pub(super) fn whole(&self, array: usize, subscripts: Vec<Quantity>) -> Access {
        let sizes = subscripts
            .iter()
            .zip(&self.planner.plan.arrays[array].shape);
        let window = sizes
            .map(|(subscript, size)| self.prefix(subscript, size))
            .collect();
        self.windowed(array, subscripts, window)
    }

    fn windowed(&self, array: usize, subscripts: Vec<Quantity>, window: Vec<Span>) -> Access {
        let mut spans = window.iter().zip(&self.planner.plan.arrays[array].shape);
        let is_whole = spans.all(|(span, size)| span.is_prefix() && span.size == *size);
        Access {
            array,
            subscripts,
            window: (!is_whole).then_some(window),
        }
    }
}
