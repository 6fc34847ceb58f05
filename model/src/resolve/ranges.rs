//! Infers the range of each index.
//!
//! A range that nothing declares is the largest that reads nothing out of range. It is found in
//! rounds, each from the subscripts that hold just one index of unknown range.

use super::Resolver;
use super::assign::LeftIndex;
use crate::Origin;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::{Operator, Quantity, Variable};
use std::collections::BTreeSet;

/// One end of one subscript: the read, the dimension, and whether it is the upper end.
pub(super) type Side = (NodeId, usize, bool);

/// An affine subscript and the size that it must stay below.
pub(super) struct Constraint {
    pub read: NodeId,
    pub tensor: TensorId,
    pub axis: usize,
    pub subscript: Quantity,
    pub size: Quantity,
    pub origin: Origin,
}

/// What may give an index on the left its range. Each is tried only where those before it give none.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// The affine reads of other tensors.
    Reads,
    /// The affine subscripts of the target.
    Target,
    /// The reads that may go out of range.
    Lenders,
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

    pub(super) fn constraints_of(&self, node: NodeId, read: &Read) -> Vec<Constraint> {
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
        bodies: &[NodeId],
        origin: Origin,
    ) -> Result<()> {
        let mut constraints =
            Vec::from_iter(bodies.iter().flat_map(|&body| self.constraints(body)));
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
        let extent = self.largest(index, &constraints, None);
        let Some(extent) = extent.or_else(|| self.lent(index, false)) else {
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
    pub(super) fn infer_target(&mut self, indices: &[LeftIndex], roots: &[NodeId]) -> Result<()> {
        let mut open = Vec::from_iter(
            indices
                .iter()
                .filter_map(|&left| Some((left, self.open_extent(left.index)?))),
        );
        // A `..` of a new temporary has the sizes of what it reads, which are inferred elsewhere.
        open.retain(|(left, _)| {
            self.frame.target.is_some() || self.formula.indices[left.index].name != ".."
        });
        let mut source = Source::Reads;
        while !open.is_empty() {
            let unknown = BTreeSet::from_iter(open.iter().map(|(left, _)| left.index));
            let before = std::mem::take(&mut open);
            for &(left, size) in &before {
                if !self.infer_left(left, size, &unknown, roots, source)? {
                    open.push((left, size));
                }
            }
            source = match source {
                _ if open.len() < before.len() => Source::Reads,
                Source::Reads => Source::Target,
                Source::Target => Source::Lenders,
                Source::Lenders => break,
            };
        }
        if let Some((left, _)) = open.iter().find(|(left, _)| !left.spans_target) {
            let name = &self.formula.indices[left.index].name;
            fail!(
                left.origin,
                "nothing fixes the range of `{name}`; use it alone as a subscript on the right, remove it, or declare a new target first, as in `let t: Tensor<T, N>;`"
            )
        }
        Ok(())
    }

    /// Whether the index `left`, whose extent is the open `size`, has its range now.
    fn infer_left(
        &mut self,
        left: LeftIndex,
        size: usize,
        unknown: &BTreeSet<IndexId>,
        roots: &[NodeId],
        source: Source,
    ) -> Result<bool> {
        let (index, is_own) = (left.index, !left.spans_target);
        let mut constraints = Vec::from_iter(roots.iter().flat_map(|&root| self.constraints(root)));
        constraints.retain(|constraint| {
            (Some(constraint.tensor) == self.frame.target) == (source == Source::Target)
                && constraint
                    .subscript
                    .indices()
                    .intersection(unknown)
                    .eq([&index])
                && !constraint.size.variables().contains(&Variable::Size(size))
        });
        if is_own && source == Source::Reads {
            self.require_one_size(index, &constraints)?;
        }
        if !self.open_sizes.contains(&size) {
            return Ok(true);
        }
        let extent = match source {
            Source::Lenders => self.lent(index, is_own),
            _ => self.largest(index, &constraints, left.spans_target.then_some(size)),
        };
        match extent {
            Some(extent) if is_own => self.close(index, extent),
            Some(extent) => {
                self.formula.sizes[size].inferred = Some(extent);
                self.open_sizes.remove(&size);
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    /// The one size of the dimensions in which a guarded read has just `index`. Failing those, and with
    /// `may_shift`, the index may have a number added.
    fn lent(&self, index: IndexId, may_shift: bool) -> Option<Quantity> {
        let (mut plain, mut shifted) = (BTreeSet::new(), BTreeSet::new());
        for (subscript, size) in &self.lenders {
            match (subscript.clone() - Quantity::index(index)).as_constant() {
                _ if *size == self.extent(index) => false,
                Some(0) => plain.insert(size),
                Some(_) if may_shift => shifted.insert(size),
                _ => false,
            };
        }
        let sizes = if plain.is_empty() { shifted } else { plain };
        match Vec::from_iter(sizes)[..] {
            [size] => Some(size.clone()),
            _ => None,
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

    /// The largest extent of `index` that one end of `constraint` allows, if that end limits it.
    pub(super) fn allowed_extent(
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
}
