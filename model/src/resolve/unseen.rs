//! Calls whose callee a macro cannot see. What they assume is noted, for rustc to check.

use super::statement::is_rest;
use super::{Binding, Resolver, Rest, Unseen};
use crate::declaration::{CallSyntax, Expression};
use crate::error::{Result, fail};
use crate::formula::*;
use crate::interface::{Assumption, OperandType};
use crate::quantity::Quantity;
use crate::{Elements, Origin};

impl Resolver<'_> {
    /// Notes what a call assumes of a callee that cannot be seen.
    pub(super) fn unseen_call(
        &mut self,
        call: &CallSyntax,
        arguments: &[Binding],
        options: &[Binding],
    ) -> Result<Binding> {
        let name = call.name.origin;
        let mut assumptions = vec![
            (name, Assumption::Arity(arguments.len())),
            (name, Assumption::Output(call.output)),
        ];
        let mut scalars = Vec::new();
        for (position, (argument, expression)) in arguments.iter().zip(&call.arguments).enumerate()
        {
            let origin = expression.origin;
            let (element, shape) = match argument {
                Binding::Tensor(tensor) => {
                    self.read.insert(*tensor);
                    (
                        self.formula.tensors[*tensor].element,
                        &self.formula.tensors[*tensor].shape[..],
                    )
                }
                Binding::Value(node) => {
                    scalars.push(*node);
                    (self.type_of(*node), &[][..])
                }
                Binding::Array(items) => {
                    assumptions.push((origin, Assumption::Length(position, items.len())));
                    continue;
                }
                Binding::Unseen(inner) => {
                    scalars.extend(&inner.scalars);
                    continue;
                }
                Binding::Function(..) => continue,
                Binding::Table(..) | Binding::Tuple(_) => {
                    fail!(
                        origin,
                        "an op takes no tuple or array of arrays; pass its parts"
                    )
                }
            };
            let batched = shape
                .iter()
                .any(|dimension| matches!(dimension, Dimension::Batch(_)));
            let port = OperandType {
                elements: Elements::ANY,
                rank: shape.len() - usize::from(batched),
                batched,
            };
            assumptions.push((origin, Assumption::Rank(position, port)));
            assumptions.extend(
                self.types
                    .elements(element)
                    .map(|elements| (origin, Assumption::Elements(position, elements))),
            );
            // The callee may decide the type of a literal.
            let unseen = self.types.unseen();
            self.types.unify(unseen, element, origin)?;
        }
        for ((option, _), value) in call.options.iter().zip(options) {
            let length = match value {
                Binding::Array(items) => Some(items.len()),
                _ => None,
            };
            // The name comes first, so that a misspelt one is not blamed on its length.
            for length in [None].into_iter().chain(length.map(Some)) {
                assumptions.push((
                    option.origin,
                    Assumption::Chained(option.text.clone(), length),
                ));
            }
        }
        self.formula.assumptions.extend(
            assumptions
                .into_iter()
                .map(|(origin, assumption)| (name, origin, assumption)),
        );
        Ok(Binding::Unseen(Unseen {
            call: name,
            output: call.output.unwrap_or(0),
            scalars,
        }))
    }

    /// A stand-in for the result of a callee that cannot be seen, with the rank that is read.
    pub(super) fn unseen_tensor(
        &mut self,
        unseen: &Unseen,
        subscripts: &[Expression],
        origin: Origin,
    ) -> TensorId {
        let mut shape = Vec::new();
        for subscript in subscripts {
            match (is_rest(subscript), &self.frame.rest) {
                (true, Rest::Indices(indices)) => shape.extend(
                    indices
                        .iter()
                        .map(|&index| self.formula.indices[index].extent.clone()),
                ),
                (true, _) => {
                    self.unseen_batch = true;
                    shape.push(self.batch("?"));
                }
                (false, _) => {
                    let size = self.open_size("?");
                    self.open_sizes.remove(&size);
                    self.unseen_sizes.insert(size);
                    shape.push(Dimension::Size(Quantity::size(size)));
                }
            }
        }
        let batched = subscripts.iter().any(is_rest);
        let port = OperandType {
            elements: Elements::ANY,
            rank: subscripts.len() - usize::from(batched),
            batched,
        };
        self.formula.assumptions.push((
            unseen.call,
            origin,
            Assumption::OutputRank(unseen.output, port),
        ));
        let element = self.types.unseen();
        self.temporary("the result", element, shape)
    }
}
