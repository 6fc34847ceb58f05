//! A range that grows or shrinks by one with an index, as `0..=i` does, covers a triangle. In a loop over
//! that index, no two rounds could share what they load. So if the terms cannot fail anywhere in the
//! rectangle around it, one generic runs that, and masks the rest. Kernels skip what a mask rules out.

use super::access::Place;
use super::bind::Planner;
use super::body_builder::Scalar;
use super::reduce::identity;
use super::stage::Stage;
use crate::error::Result;
use crate::formula::*;
use crate::quantity::Operator::Max;
use crate::quantity::{Quantity, Variable};
use crate::{Element, Function};
use std::collections::BTreeSet;
use std::slice::from_ref;

/// What a dependent index is in terms of the index `row` that its length moves with.
#[derive(Clone, Copy)]
pub enum Tie {
    /// Its loop, less the row.
    After(IndexId),
    /// The row itself. It has no loop.
    Equal(IndexId),
}

pub struct Triangle {
    row: IndexId,
    column: IndexId,
    /// The length of the range in the first row.
    first: Quantity,
    grows: bool,
    /// How many columns the rectangle has.
    width: Quantity,
    /// The computed subscripts, all of which are in range there.
    subscripts: BTreeSet<NodeId>,
}

impl Planner<'_> {
    /// The triangle that `reduce` covers, if `body` can run in all of its rectangle.
    pub fn triangle(&self, reduce: &Reduce, body: NodeId) -> Option<Triangle> {
        let (&[(column, length)], true) = (&reduce.lengths[..], self.scope.fixed.is_empty()) else {
            return None;
        };
        let length = self.lower(&self.formula.as_quantity(length)?);
        let (row, step @ (1 | -1), first) = length.as_line()? else {
            return None;
        };
        if self.formula.indices[row].is_dependent {
            return None;
        }
        let (grows, rows) = (step == 1, self.extents_of(row).pop()?);
        let mut longest = first.clone();
        if grows {
            longest = longest + rows.clone() - 1.into();
        }
        // A square is likely to take whole arrays.
        let square = (grows && longest.is_at_most(&rows)).then_some(rows);
        let mut widths = square.into_iter().chain([longest.apply(Max, 0.into())]);
        widths.find_map(|width| {
            let triangle = Triangle {
                row,
                column,
                first: first.clone(),
                grows,
                width,
                subscripts: BTreeSet::new(),
            };
            self.if_safe(triangle, body)
        })
    }

    fn if_safe(&self, mut triangle: Triangle, body: NodeId) -> Option<Triangle> {
        let (formula, mut seen, mut pending) = (self.formula, BTreeSet::new(), vec![body]);
        while let Some(id) = pending.pop() {
            let node = &formula.nodes[id];
            match &node.kind {
                _ if !seen.insert(id) => {}
                NodeKind::Read(read) if read.guard == Guard::Sizes => {
                    let shape = &formula.tensors[read.tensor].shape;
                    for (subscript, dimension) in read.subscripts.iter().zip(shape) {
                        if let Some(position) = subscript.node() {
                            let size = self.sizes_of(dimension).pop()?;
                            self.is_inside(&triangle, position, &size).then_some(())?;
                            triangle.subscripts.insert(position);
                        }
                    }
                }
                // It is computed beforehand, for each row.
                NodeKind::Reduce(inner) => {
                    let is_safe = !self.can_fail(id)
                        || matches!(inner.combiner, Combiner::With(_))
                            && self.triangle(inner, inner.body).is_some();
                    (is_safe && !node.indices.contains(&triangle.column)).then_some(())?;
                }
                _ if self.can_fail_itself(id) => return None,
                _ => pending.extend(node.children()),
            }
        }
        Some(triangle)
    }

    /// Whether `position` is below `size` and not negative in all of the rectangle.
    fn is_inside(&self, triangle: &Triangle, position: NodeId, size: &Quantity) -> bool {
        let (&Triangle { row, column, .. }, formula) = (triangle, self.formula);
        let has_extent = |index: IndexId| index == column || !formula.indices[index].is_dependent;
        let Some(position) = formula.as_quantity(position).filter(|it| {
            it.is_affine() && it.divisors().is_empty() && it.indices().into_iter().all(has_extent)
        }) else {
            return false;
        };
        let position = self.lower(&position).substitute(|variable| {
            (variable == Variable::Index(column) && !triangle.grows)
                .then(|| Quantity::index(column) - Quantity::index(row))
        });
        let (low, high) = position.bounds(|index| match index == column {
            true => triangle.width.clone(),
            false => self.extents_of(index).remove(0),
        });
        Quantity::from(0).is_at_most(&low) && (high + 1.into()).is_at_most(size)
    }

    /// Combines into `place` what `body` gives at the points of `triangle`, and of the other `indices`.
    pub fn accumulate_triangle(
        &mut self,
        place: &Place,
        function: Function,
        (indices, body): (&[IndexId], NodeId),
        triangle: Triangle,
    ) -> Result<()> {
        let (outer, Triangle { row, column, .. }) = (self.scope.clone(), &triangle);
        self.scope.inside.extend(&triangle.subscripts);
        self.scope.lengths.insert(*column, triangle.width.clone());
        if !triangle.grows {
            self.scope.ties.insert(*column, Tie::After(*row));
        }
        let element = self.element_of(body);
        self.unless_empty(indices, &mut |planner| {
            planner.generic(from_ref(place), indices, |stage| {
                let neutral = stage.body.constant(identity(function, element)?, element);
                let choice = [stage.is_in(&triangle), stage.value(body)?, neutral];
                let sides = [stage.output(0), stage.body.apply(Function::Select, &choice)];
                Ok(vec![stage.body.checked_apply(function, &sides, element)?])
            })
        })?;
        self.scope = outer;
        Ok(())
    }

    /// The triangle of `reduce`, if each of its rows has the terms of the row before it, and one more.
    pub fn running(&self, place: &Place, reduce: &Reduce) -> Option<Triangle> {
        let (formula, element) = (self.formula, self.element_of(reduce.body));
        self.triangle(reduce, reduce.body).filter(|triangle| {
            triangle.grows
                && reduce.indices == [triangle.column]
                && matches!(triangle.first.as_constant(), Some(0 | 1))
                && self.extents_of(triangle.row) == [triangle.width.clone()]
                && !formula.nodes[reduce.body].indices.contains(&triangle.row)
                && formula.is_plain(&place.indices, &place.subscripts)
                && element.wide() == element
                && !element.is_complex()
        })
    }

    /// Overwrites `place` with the totals of a [running](Self::running) triangle, in one scan.
    pub fn running_totals(
        &mut self,
        place: &Place,
        function: Function,
        body: NodeId,
        triangle: &Triangle,
    ) -> Result<()> {
        let outer = self.scope.clone();
        self.scope.inside.extend(&triangle.subscripts);
        (self.scope.ties).insert(triangle.column, Tie::Equal(triangle.row));
        let element = self.element_of(body);
        // The sum may be long, and must then be as accurate as any other.
        let kept = match (function, element) {
            (Function::Add, Element::F32) => Element::F64,
            _ => element,
        };
        let mut others = place.indices.clone();
        others.retain(|&index| index != triangle.row);
        let places = [self.temporary(kept, &others), place.clone()];
        self.fill_with_identity(&places[0], function)?;
        self.generic(&places, &[triangle.row], |stage| {
            let (before, term) = (stage.output(0), stage.value(body)?);
            let term = stage.body.cast(term, kept);
            let after = stage.body.checked_apply(function, &[before, term], kept)?;
            let is_inclusive = triangle.first == 1.into();
            let total = (stage.body).cast(if is_inclusive { after } else { before }, element);
            Ok(vec![after, total])
        })?;
        self.scope = outer;
        Ok(())
    }
}

impl Stage<'_, '_> {
    /// Whether the current point of the rectangle is in `triangle`.
    fn is_in(&mut self, triangle: &Triangle) -> Scalar {
        let row = self.values_of(triangle.row).remove(0);
        let column = self.values_of(triangle.column).remove(0);
        let (low, high) = match triangle.grows {
            true => (column, row + triangle.first.clone() - 1.into()),
            false => (row.clone(), column + row),
        };
        let sides = [self.compute(&low), self.compute(&high)];
        self.body.apply(Function::Le, &sides)
    }
}
