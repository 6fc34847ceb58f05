//! Statements such as `y[[2 * i]] = ..; y[[2 * i + 1]] = ..;` each pass over all of their target and
//! write every other element. Where they leave no gap between them, one pass can write it in order.

use super::Resolver;
use super::moved::Moves;
use crate::formula::*;
use crate::quantity::{Operator::FloorDiv, Operator::Mod, Quantity};
use crate::{Function, Origin};

/// A longer choice among strands costs more than their separate passes.
const MOST_STRANDS: i128 = 4;

/// A statement that writes the elements `period * i + phase` of each dimension.
struct Strand {
    weft: Weft,
    phases: Vec<i128>,
}

/// What the strands that are joined have in common.
#[derive(PartialEq)]
struct Weft {
    target: TensorId,
    periods: Vec<i128>,
    /// How much of each dimension they write together.
    extents: Vec<Dimension>,
}

impl Resolver<'_> {
    pub(super) fn weave(&mut self) {
        let mut rest = std::mem::take(&mut self.formula.actions);
        while !rest.is_empty() {
            match self.strands(&rest) {
                Some(strands) => {
                    let actions = Vec::from_iter(rest.drain(..strands.len()));
                    self.join(&strands, actions);
                }
                None => self.formula.actions.push(rest.remove(0)),
            }
        }
    }

    /// The first of `actions`, if they have each phase once.
    fn strands(&self, actions: &[Action]) -> Option<Vec<Strand>> {
        let first = self.strand(&actions[0])?;
        let count = (first.weft.periods.iter().copied()).fold(1, i128::saturating_mul);
        (2..=MOST_STRANDS).contains(&count).then_some(())?;
        let mut strands = vec![first];
        for action in actions.get(1..count as usize)? {
            let strand = self.strand(action)?;
            let fits = |other: &Strand| other.weft == strand.weft && other.phases != strand.phases;
            strands.iter().all(fits).then_some(())?;
            strands.push(strand);
        }
        Some(strands)
    }

    fn strand(&self, action: &Action) -> Option<Strand> {
        let (Action::Assign(assignment), formula) = (action, &self.formula) else {
            return None;
        };
        let (target, indices) = (assignment.target, &assignment.indices);
        if indices.len() != assignment.subscripts.len()
            || !formula.reads_of(assignment, target).is_empty()
        {
            return None;
        }
        let (mut periods, mut phases, mut extents) = (Vec::new(), Vec::new(), Vec::new());
        for (&index, subscript) in indices.iter().zip(&assignment.subscripts) {
            let (own, period, phase) = formula.symbolic(subscript)?.as_line()?;
            let phase = phase.as_constant().filter(|it| (0..period).contains(it))?;
            // A computed subscript has yet to be checked.
            (own == index && subscript.node().is_none()).then_some(())?;
            periods.push(period);
            phases.push(phase);
            extents.push(match &formula.indices[index].extent {
                Dimension::Size(extent) => Dimension::Size(extent.clone() * period.into()),
                batch => batch.clone(),
            });
        }
        let weft = Weft {
            target,
            periods,
            extents,
        };
        Some(Strand { weft, phases })
    }

    /// The value of a strand, in a form that can move to other indices. Only strands along the last
    /// dimension are sure to be computed for their own elements alone. Others go through a temporary.
    fn source(&mut self, mut strand: Assignment, periods: &[i128]) -> NodeId {
        let (formula, indices, value) = (&self.formula, strand.indices.clone(), strand.value);
        let is_last = periods.iter().rev().skip(1).all(|&period| period == 1);
        if formula.nodes[value].children().is_empty() || is_last && self.can_move(value) {
            return value;
        }
        let extent = |&index: &IndexId| formula.indices[index].extent.clone();
        let extents = indices.iter().map(extent).collect();
        strand.subscripts = indices.iter().map(|&index| formula.plain(index)).collect();
        let Tensor { name, element, .. } = &formula.tensors[strand.target];
        strand.target = self.temporary(&name.clone(), *element, extents);
        let read = self.element_at(strand.target, &indices, Origin::default());
        self.formula.actions.push(Action::Assign(strand));
        read
    }

    /// Replaces `actions` with one that chooses among their values.
    fn join(&mut self, strands: &[Strand], actions: Vec<Action>) {
        let Weft {
            target,
            ref periods,
            ref extents,
        } = strands[0].weft;
        let formula = &mut self.formula;
        let is_first = !formula
            .actions
            .iter()
            .any(|action| formula.touches(action, target));
        let tensor = &mut formula.tensors[target];
        if is_first && tensor.contents == Contents::Kept && tensor.shape == *extents {
            tensor.contents = Contents::Ignored;
        }
        let (element, indices) = (tensor.element, self.rest_indices(extents));
        let subscripts = Vec::from_iter(indices.iter().map(|&index| self.formula.plain(index)));
        let divided = |axis: usize, operator| {
            Quantity::index(indices[axis]).apply(operator, periods[axis].into())
        };
        let mut value = None;
        for (strand, action) in strands.iter().zip(actions) {
            let Action::Assign(assignment) = action else {
                unreachable!("a strand is an assignment");
            };
            let quotients = (0..indices.len()).map(|axis| divided(axis, FloorDiv));
            let moves = Moves::from_iter(assignment.indices.iter().copied().zip(quotients));
            let source = self.source(assignment, periods);
            let (own, mut tests) = (self.moved(source, &moves), Vec::new());
            for axis in (0..indices.len()).filter(|&axis| periods[axis] > 1) {
                let sides = [divided(axis, Mod), strand.phases[axis].into()];
                let sides = sides.map(|side| self.quantity(side));
                tests.push(self.compute(Function::Eq, &sides));
            }
            let both = |left, right| self.compute(Function::And, &[left, right]);
            value = Some(match value.zip(tests.into_iter().reduce(both)) {
                Some((other, is_own)) => self.node(NodeKind::If(is_own, own, other), element),
                None => own,
            });
        }
        let (value, order) = (value.expect("there are strands"), Order::default());
        let assignment = Assignment {
            target,
            indices,
            subscripts,
            value,
            order,
        };
        self.formula.actions.push(Action::Assign(assignment));
    }
}
