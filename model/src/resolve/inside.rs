//! An affine access is not checked as it runs, so the sizes must keep it inside its tensor.

use super::Resolver;
use super::ranges::Constraint;
use crate::Origin;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::Variable;
use std::collections::BTreeSet;

impl Resolver<'_> {
    /// Records what the sizes must satisfy for a scatter to write `place` at each of `indices`.
    pub(super) fn require_writable(&mut self, indices: &[IndexId], place: NodeId) -> Result<()> {
        let NodeKind::Read(written) = self.formula.nodes[place].kind.clone() else {
            return Ok(());
        };
        for constraint in self.constraints_of(place, &written) {
            self.require_inside(&constraint, &indices.iter().copied().collect(), "")?;
        }
        Ok(())
    }

    /// Records what the sizes must satisfy for `value` to be computed at each of `indices`. The
    /// element `place` is checked as a write.
    pub(super) fn require_in_range(
        &mut self,
        indices: &[IndexId],
        value: NodeId,
        place: NodeId,
    ) -> Result<()> {
        let (mut seen, mut pending) = (
            BTreeSet::new(),
            vec![(value, indices.iter().copied().collect::<BTreeSet<_>>())],
        );
        while let Some((id, mut loops)) = pending.pop() {
            if id == place || !seen.insert((id, loops.clone())) {
                continue;
            }
            let node = self.formula.nodes[id].clone();
            match &node.kind {
                NodeKind::Read(read) if read.guard == Guard::Sizes => {
                    let name = &self.formula.tensors[read.tensor].name;
                    let mut remedy = format!("; to pad, write `{name}.get([..]).unwrap_or(..)`");
                    if self
                        .formula
                        .tables
                        .iter()
                        .any(|(table, _)| *table == read.tensor)
                    {
                        remedy.clear();
                    }
                    for constraint in self.constraints_of(id, read) {
                        self.require_inside(&constraint, &loops, &remedy)?;
                    }
                }
                NodeKind::Read(read) if read.guard == Guard::Border => {
                    let name = self.formula.tensors[read.tensor].name.clone();
                    let shape = self.formula.tensors[read.tensor].shape.clone();
                    for (subscript, dimension) in read.subscripts.iter().zip(shape) {
                        if let (Subscript::Computed(_), Dimension::Size(size)) =
                            (subscript, dimension)
                        {
                            let message =
                                format!("`{name}` is empty, so it has no border to read beyond");
                            let requirement =
                                Requirement::new(1.into(), Relation::AtMost, size, message);
                            self.require(requirement, &loops, read.origins[0])?;
                        }
                    }
                }
                // A reduction is a stage of its own, which runs over only the indices that it uses.
                NodeKind::Reduce(reduce) => {
                    loops = node.indices.clone();
                    let mut bodies = vec![reduce.body];
                    pending.extend(
                        reduce
                            .lengths
                            .iter()
                            .map(|&(_, length)| (length, loops.clone())),
                    );
                    if let Combiner::Fold(parts, _) = &reduce.combiner {
                        pending.extend(parts.iter().map(|&[start, _]| (start, loops.clone())));
                        bodies = parts.iter().map(|&[_, next]| next).collect();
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
                    pending.extend(bodies.into_iter().map(|body| (body, loops.clone())));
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

    fn require_inside(
        &mut self,
        constraint: &Constraint,
        loops: &BTreeSet<IndexId>,
        remedy: &str,
    ) -> Result<()> {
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
        let lower = Requirement {
            evidence: vec![("position", low.clone())],
            ..Requirement::new(
                0.into(),
                Relation::AtMost,
                low,
                format!("{place} falls below zero{remedy}"),
            )
        };
        let message = format!(
            "{place} passes the end of dimension {axis}, of size `{}`{remedy}",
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

    pub(super) fn require(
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
