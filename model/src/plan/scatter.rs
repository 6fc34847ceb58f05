//! A generic writes each element once. So the indices with which a scatter may come back to an element
//! become loops, and each round writes a slice.

use super::bind::Planner;
use crate::Function;
use crate::formula::*;
use crate::quantity::{Quantity, Variable};
use std::collections::BTreeSet;

impl Planner<'_> {
    /// The indices of `assignment` that cannot run along a slice of its target, in their order.
    pub fn scattering(&self, assignment: &Assignment) -> Vec<IndexId> {
        let (formula, mut lines, mut in_data) = (self.formula, Vec::new(), BTreeSet::new());
        for subscript in &assignment.subscripts {
            let mut used = BTreeSet::new();
            let line = match subscript {
                Subscript::Computed(node) => formula.arithmetic(*node, &mut |other| {
                    used.extend(&formula.nodes[other].indices);
                    Quantity::scalar(other)
                }),
                _ => formula.symbolic(subscript).unwrap_or_default(),
            };
            in_data.extend(used.clone());
            let line = self.lower(&line);
            used.extend(line.indices());
            lines.push((line, used));
        }
        let (mut scattering, commutes) = (assignment.indices.clone(), self.commutes(assignment));
        for (line, used) in &lines {
            let is_even = |&index: &IndexId| {
                let step = line
                    .split(Variable::Index(index))
                    .and_then(|(step, _)| step.as_constant());
                let dimensions = lines.iter().filter(|(_, used)| used.contains(&index));
                step > Some(0) && !in_data.contains(&index) && dimensions.count() == 1
            };
            let mut own = assignment
                .indices
                .iter()
                .copied()
                .filter(|index| used.contains(index));
            // The last index follows from the element and the others, so writes to one element keep their
            // order. Where that does not matter, the first is usually the longer.
            let along = if commutes {
                own.find(is_even)
            } else {
                own.next_back().filter(is_even)
            };
            scattering.retain(|&index| Some(index) != along);
        }
        scattering
    }

    /// Whether its writes to one element give the same in any order, for floats up to rounding.
    fn commutes(&self, assignment: &Assignment) -> bool {
        let reads = self.formula.reads_of(assignment, assignment.target);
        let (NodeKind::Apply(operator, sides), [(old, read)]) =
            (&self.formula.nodes[assignment.value].kind, &reads[..])
        else {
            return false;
        };
        let (function, element) = (self.function(*operator), self.element_of(*old));
        let is_old = |(node, _): (NodeId, _)| node == *old;
        read.subscripts == assignment.subscripts
            && (function == Function::Sub || function.identity(element).is_some())
            && sides[0] == *old
            && !self.formula.reads(sides[1]).any(is_old)
    }
}
