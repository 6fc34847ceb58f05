//! Statements such as `y[[2 * i]] = ..; y[[2 * i + 1]] = ..;` each pass over all of their target and
//! write every other element. Where they fill it between them, one pass can write it in order.

use super::Resolver;
use crate::formula::*;
use crate::quantity::{Operator::FloorDiv, Operator::Mod, Quantity, Variable};
use crate::{Function, Origin};

/// A longer choice among strands costs more than their separate passes.
const MOST_STRANDS: i128 = 4;

/// A statement that writes the elements `period * i + phase` of one dimension, and all of the others.
#[derive(Clone, Copy, PartialEq)]
struct Strand {
    target: TensorId,
    axis: usize,
    period: usize,
    phase: usize,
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

    /// The first of `actions`, if they fill their target.
    fn strands(&self, actions: &[Action]) -> Option<Vec<Strand>> {
        let first = self.strand(&actions[0])?;
        let strands = actions
            .get(..first.period)?
            .iter()
            .map(|action| self.strand(action));
        let strands: Vec<_> = strands.collect::<Option<_>>()?;
        let is_complete =
            (0..first.period).all(|phase| strands.contains(&Strand { phase, ..first }));
        is_complete.then_some(strands)
    }

    fn strand(&self, action: &Action) -> Option<Strand> {
        let (Action::Assign(assignment), formula) = (action, &self.formula) else {
            return None;
        };
        let Assignment {
            target,
            indices,
            subscripts,
            ..
        } = assignment;
        let is_plain = |axis: usize| subscripts[axis] == formula.plain(indices[axis]);
        if indices.len() != subscripts.len() || !formula.reads_of(assignment, *target).is_empty() {
            return None;
        }
        let [axis] = Vec::from_iter((0..indices.len()).filter(|&axis| !is_plain(axis)))[..] else {
            return None;
        };
        let (index, period, phase) = formula.symbolic(&subscripts[axis])?.as_line()?;
        let (phase, filled) = (phase.as_constant()?, self.extent(index) * period.into());
        let is_strand = index == indices[axis]
            && (2..=MOST_STRANDS).contains(&period)
            && (0..period).contains(&phase)
            && formula.tensors[*target].shape[axis] == Dimension::Size(filled);
        is_strand.then_some(Strand {
            target: *target,
            axis,
            period: period as usize,
            phase: phase as usize,
        })
    }

    /// A read that gives the value of a strand. Unless that is a plain read, it goes through a temporary.
    fn source(&mut self, mut strand: Assignment, name: &str, element: TypeSlot) -> Read {
        let (formula, indices) = (&self.formula, &strand.indices);
        if let NodeKind::Read(read) = &formula.nodes[strand.value].kind
            && formula.nodes[strand.value].children().is_empty()
        {
            return read.clone();
        }
        let extents = Vec::from_iter(
            indices
                .iter()
                .map(|&index| formula.indices[index].extent.clone()),
        );
        strand.subscripts = indices.iter().map(|&index| formula.plain(index)).collect();
        strand.target = self.temporary(name, element, extents);
        let read = Read {
            tensor: strand.target,
            subscripts: strand.subscripts.clone(),
            guard: Guard::Sizes,
            origins: vec![Origin::default(); strand.indices.len()],
        };
        self.formula.actions.push(Action::Assign(strand));
        read
    }

    /// Replaces `actions` with one that chooses among their values.
    fn join(&mut self, strands: &[Strand], actions: Vec<Action>) {
        let Strand {
            target,
            axis,
            period,
            ..
        } = strands[0];
        let Tensor {
            name,
            element,
            shape,
            ..
        } = &self.formula.tensors[target];
        let (name, element, shape) = (name.clone(), *element, shape.clone());
        let formula = &mut self.formula;
        let is_first = !formula
            .actions
            .iter()
            .any(|action| formula.touches(action, target));
        if is_first && formula.tensors[target].contents == Contents::Kept {
            formula.tensors[target].contents = Contents::Ignored;
        }
        let indices = self.rest_indices(&shape);
        let subscripts = Vec::from_iter(indices.iter().map(|&index| self.formula.plain(index)));
        let divided =
            |operator| Quantity::index(indices[axis]).apply(operator, (period as i128).into());
        let mut value = None;
        for (strand, action) in strands.iter().zip(actions) {
            let Action::Assign(assignment) = action else {
                unreachable!("a strand is an assignment");
            };
            let own_indices = assignment.indices.clone();
            let mut read = self.source(assignment, &name, element);
            let moved = |variable| {
                let position = own_indices
                    .iter()
                    .position(|&own| Variable::Index(own) == variable)?;
                Some(if position == axis {
                    divided(FloorDiv)
                } else {
                    Quantity::index(indices[position])
                })
            };
            for subscript in &mut read.subscripts {
                match subscript {
                    Subscript::Affine(quantity) => *quantity = quantity.substitute(moved),
                    Subscript::Batch(index) => {
                        let position = own_indices.iter().position(|own| own == index);
                        *index =
                            indices[position.expect("a `..` on the right is also on the left")];
                    }
                    Subscript::Computed(_) => {}
                }
            }
            let own = self.read_node(read);
            let sides =
                [divided(Mod), (strand.phase as i128).into()].map(|side| self.quantity(side));
            let is_own = self.compute(Function::Eq, &sides);
            value = Some(match value {
                Some(other) => self.node(NodeKind::If(is_own, own, other), element),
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
