//! Infers the range of each index, and requires each affine read to stay inside its tensor.
//!
//! A range that nothing declares is the largest that reads nothing out of range. It is found in
//! rounds, each from the subscripts that hold just one index of unknown range.

use super::Resolver;
use crate::Origin;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::{Operator, Quantity, Variable};
use std::collections::BTreeSet;

/// One end of one subscript: the read, the dimension, and whether it is the upper end.
pub(super) type Side = (NodeId, usize, bool);

/// An affine subscript and the size that it must stay below.
struct Constraint {
    read: NodeId,
    tensor: TensorId,
    axis: usize,
    subscript: Quantity,
    size: Quantity,
    origin: Origin,
}

impl Resolver<'_> {
    pub(super) fn extent(&self, index: IndexId) -> Quantity {
        match &self.formula.indices[index].extent {
            Dimension::Size(extent) => extent.clone(),
            Dimension::Batch(_) => 1.into(),
        }
    }

    /// The size that is the extent of `index`, if it is still to be inferred.
    fn open_extent(&self, index: IndexId) -> Option<usize> {
        match self.extent(index).as_variable()? {
            Variable::Size(size) if self.open_sizes.contains(&size) => Some(size),
            _ => None,
        }
    }

    fn constraints_of(&self, node: NodeId, read: &Read) -> Vec<Constraint> {
        let shape = &self.formula.tensors[read.tensor].shape;
        let constraint = |(axis, pair)| match pair {
            (Subscript::Affine(subscript), Dimension::Size(size)) => Some(Constraint {
                read: node,
                tensor: read.tensor,
                axis,
                subscript,
                size,
                origin: read.origins[axis],
            }),
            _ => None,
        };
        read.subscripts
            .iter()
            .cloned()
            .zip(shape.iter().cloned())
            .enumerate()
            .filter_map(constraint)
            .collect()
    }

    fn constraints(&self, root: NodeId) -> Vec<Constraint> {
        self.formula
            .reads(root)
            .flat_map(|(node, read)| self.constraints_of(node, read))
            .collect()
    }

    /// Infers the range of a reduction's index. A subscript that it shares with another index
    /// does not count: that would silently shrink a window to fit.
    pub(super) fn infer_reduced(
        &mut self,
        index: IndexId,
        body: NodeId,
        origin: Origin,
    ) -> Result<()> {
        let mut constraints = self.constraints(body);
        constraints.retain(|constraint| constraint.subscript.indices() == [index].into());
        self.require_one_size(index, &constraints)?;
        // A tensor that is read only along this index is read whole, and is never cut to fit others.
        let is_shifted = |tensor| {
            constraints
                .iter()
                .any(|other| other.tensor == tensor && other.subscript.as_index().is_none())
        };
        if let Some(whole) = constraints
            .iter()
            .position(|constraint| !is_shifted(constraint.tensor))
        {
            constraints = vec![constraints.swap_remove(whole)];
        }
        let Some(extent) = self.largest(index, &constraints, None) else {
            let name = &self.formula.indices[index].name;
            fail!(
                origin,
                "nothing fixes the range of `{name}`; give it first, as in `sum(0..n, |{name}| ..)`"
            )
        };
        self.close(index, extent);
        Ok(())
    }

    /// Gives an index of the formula's own its extent.
    fn close(&mut self, index: IndexId, extent: Quantity) {
        if let Some(size) = self.open_extent(index) {
            self.formula.sizes[size].inferred = Some(extent.clone());
        }
        self.formula.indices[index].extent = Dimension::Size(extent);
    }

    /// Infers the ranges of the indices on the left. An output's size may stay open, for the
    /// caller to give.
    pub(super) fn infer_target(
        &mut self,
        indices: &[(IndexId, Origin)],
        value: NodeId,
        is_new: bool,
    ) -> Result<()> {
        let mut open: Vec<_> = indices
            .iter()
            .filter_map(|&(index, origin)| Some((index, self.open_extent(index)?, origin)))
            .collect();
        // A `..` takes its extents from a read, even where only the caller can give them.
        open.retain(|&(index, ..)| !is_new || self.formula.indices[index].name != "..");
        loop {
            let unknown: BTreeSet<_> = open.iter().map(|&(index, ..)| index).collect();
            let mut left = Vec::new();
            for &(index, size, origin) in &open {
                let mut constraints = self.constraints(value);
                constraints.retain(|constraint| {
                    constraint
                        .subscript
                        .indices()
                        .intersection(&unknown)
                        .eq([&index])
                        && !constraint.size.variables().contains(&Variable::Size(size))
                });
                if is_new {
                    self.require_one_size(index, &constraints)?;
                }
                if !self.open_sizes.contains(&size) {
                    continue;
                }
                match self.largest(index, &constraints, (!is_new).then_some(size)) {
                    Some(extent) if is_new => self.close(index, extent),
                    Some(extent) => {
                        self.formula.sizes[size].inferred = Some(extent);
                        self.open_sizes.remove(&size);
                    }
                    None => left.push((index, size, origin)),
                }
            }
            if left.len() == std::mem::replace(&mut open, left).len() {
                break;
            }
        }
        match open.first() {
            Some(&(index, _, origin)) if is_new => {
                let name = &self.formula.indices[index].name;
                fail!(
                    origin,
                    "nothing fixes the range of `{name}`; use it alone as a subscript on the right, or remove it"
                )
            }
            _ => Ok(()),
        }
    }

    /// The largest extent of `index` that meets each of `constraints` that limits it.
    fn largest(
        &mut self,
        index: IndexId,
        constraints: &[Constraint],
        size: Option<usize>,
    ) -> Option<Quantity> {
        let mut largest: Option<Quantity> = None;
        for constraint in constraints {
            for upper in [true, false] {
                let Some(extent) = self.allowed_extent(index, constraint, upper) else {
                    continue;
                };
                self.implied
                    .insert((constraint.read, constraint.axis, upper), size);
                largest = Some(match largest {
                    Some(other) => other.apply(Operator::Min, extent),
                    None => extent,
                });
            }
        }
        largest
    }

    /// An index that runs over two whole dimensions needs them to be equal.
    fn require_one_size(&mut self, index: IndexId, constraints: &[Constraint]) -> Result<()> {
        let is_unseen = |size: &Quantity| {
            size.variables().iter().any(
                |size| matches!(size, Variable::Size(size) if self.unseen_sizes.contains(size)),
            )
        };
        let mut whole = constraints.iter().filter(|constraint| {
            constraint.subscript.as_index().is_some() && !is_unseen(&constraint.size)
        });
        let Some(first) = whole.next() else {
            return Ok(());
        };
        let is_declared = |constraint: &Constraint| {
            self.formula.tensors[constraint.tensor].role.is_some() && !self.frame.inlined
        };
        for other in whole.filter(|other| other.size != first.size) {
            let describe = |constraint: &Constraint| {
                format!(
                    "`{}` in `{}`",
                    self.show(&constraint.size),
                    self.formula.tensors[constraint.tensor].name
                )
            };
            let message = format!(
                "`{}` runs over {} but over {}",
                self.formula.indices[index].name,
                describe(first),
                describe(other)
            );
            if is_declared(first) && is_declared(other) {
                fail!(other.origin, "{message}; give both one size");
            }
            self.formula.requirements.push(Requirement::equal(
                other.size.clone(),
                first.size.clone(),
                message,
            ));
        }
        Ok(())
    }

    /// Records what the sizes must satisfy for `value` to be computed at each of `indices`.
    pub(super) fn require_in_range(&mut self, indices: &[IndexId], value: NodeId) -> Result<()> {
        let (mut seen, mut pending) = (
            BTreeSet::new(),
            vec![(value, indices.iter().copied().collect::<BTreeSet<_>>())],
        );
        while let Some((id, mut loops)) = pending.pop() {
            if !seen.insert((id, loops.clone())) {
                continue;
            }
            let node = self.formula.nodes[id].clone();
            match &node.kind {
                NodeKind::Read(read) if read.guard == Guard::Sizes => {
                    for constraint in self.constraints_of(id, read) {
                        self.require_inside(&constraint, &loops)?;
                    }
                }
                // A reduction is a stage of its own, which runs over only the indices that it uses.
                NodeKind::Reduce(reduce) => {
                    loops = node.indices.clone();
                    if let Combiner::Fold(start) = reduce.combiner {
                        pending.push((start, loops.clone()));
                    }
                    if let Combiner::Best(_) = reduce.combiner {
                        let index = reduce.indices[0];
                        let message = format!(
                            "the range of `{}` is empty, so it has no best position",
                            self.formula.indices[index].name
                        );
                        self.require(
                            Requirement::new(
                                1.into(),
                                Relation::AtMost,
                                self.extent(index),
                                message,
                            ),
                            &loops,
                            Origin::default(),
                        )?;
                    }
                    loops.extend(&reduce.indices);
                    pending.push((reduce.body, loops));
                    continue;
                }
                _ => {}
            }
            pending.extend(
                node.children()
                    .into_iter()
                    .rev()
                    .map(|child| (child, loops.clone())),
            );
        }
        Ok(())
    }

    fn require_inside(&mut self, constraint: &Constraint, loops: &BTreeSet<IndexId>) -> Result<()> {
        let Constraint {
            subscript,
            size,
            axis,
            origin,
            ..
        } = constraint;
        let name = self.formula.tensors[constraint.tensor].name.clone();
        let place = format!("the subscript `{}` of `{name}`", self.show(subscript));
        for divisor in subscript.divisors() {
            let message = format!(
                "{place} divides by `{}`, which is not positive",
                self.show(divisor)
            );
            self.require(
                Requirement::new(1.into(), Relation::AtMost, divisor.clone(), message),
                loops,
                *origin,
            )?;
        }
        let (low, high) = subscript.bounds(|index| self.extent(index));
        let remedy = format!("to pad, write `{name}.get([..]).unwrap_or(..)`");
        let lower = Requirement {
            evidence: vec![("position", low.clone())],
            ..Requirement::new(
                0.into(),
                Relation::AtMost,
                low,
                format!("{place} falls below zero; {remedy}"),
            )
        };
        let message = format!(
            "{place} passes the end of dimension {axis}, of size `{}`; {remedy}",
            self.show(size)
        );
        let upper = Requirement {
            evidence: vec![("position", high.clone()), ("size", size.clone())],
            ..Requirement::new(high + 1.into(), Relation::AtMost, size.clone(), message)
        };
        for (is_upper, requirement) in [(false, lower), (true, upper)] {
            let implied_by = match self.implied.get(&(constraint.read, *axis, is_upper)) {
                Some(None) => continue,
                Some(size) => *size,
                None => self.size_inferred_alike(constraint, is_upper),
            };
            let requirement = Requirement {
                implied_by,
                ..requirement
            };
            self.require(requirement, loops, *origin)?;
        }
        Ok(())
    }

    /// A size that an earlier statement inferred to be just what this end of `constraint` allows.
    fn size_inferred_alike(&self, constraint: &Constraint, upper: bool) -> Option<usize> {
        constraint
            .subscript
            .indices()
            .into_iter()
            .find_map(|index| {
                let Variable::Size(size) = self.extent(index).as_variable()? else {
                    return None;
                };
                let allowed = self.allowed_extent(index, constraint, upper)?;
                (self.formula.sizes[size].inferred == Some(allowed)).then_some(size)
            })
    }

    /// The largest extent of `index` that one end of `constraint` allows, if that end limits it.
    fn allowed_extent(
        &self,
        index: IndexId,
        constraint: &Constraint,
        upper: bool,
    ) -> Option<Quantity> {
        let (subscript, size) = (constraint.subscript.clone(), constraint.size.clone());
        // A size is never negative, even where its form does not show it.
        if upper && subscript.as_index() == Some(index) {
            return Some(size);
        }
        let (growing, limit) = if upper {
            (subscript, size - 1.into())
        } else {
            (-subscript, 0.into())
        };
        growing.largest_extent(index, limit, &|index| self.extent(index))
    }

    fn require(
        &mut self,
        mut requirement: Requirement,
        loops: &BTreeSet<IndexId>,
        origin: Origin,
    ) -> Result<()> {
        requirement.unless_empty = loops.iter().map(|&index| self.extent(index)).collect();
        match requirement.verdict() {
            Some(true) => {}
            // A callee was sound on its own, and may be called on tensors that are always empty.
            Some(false) if !self.frame.inlined => fail!(origin, "{}", requirement.explain()),
            _ => self.formula.requirements.push(requirement),
        }
        Ok(())
    }
}
