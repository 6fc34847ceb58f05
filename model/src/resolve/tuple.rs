//! A tuple has no node of its own. It is taken apart here, so that each scalar in it is one node.

use super::{Binding, Resolver};
use crate::Origin;
use crate::declaration::Expression;
use crate::error::{Result, count, fail};
use crate::formula::*;

impl Binding {
    /// The same tuple, with the next of `nodes` for each of its scalars.
    pub(super) fn with_scalars(&self, nodes: &mut impl Iterator<Item = NodeId>) -> Self {
        match self {
            Self::Tuple(parts) => {
                Self::Tuple(parts.iter().map(|part| part.with_scalars(nodes)).collect())
            }
            _ => Self::Value(nodes.next().expect("there is a node for each scalar")),
        }
    }
}

impl Resolver<'_> {
    /// `tuple.position`
    pub(super) fn field(
        &mut self,
        tuple: &Expression,
        position: usize,
        origin: Origin,
    ) -> Result<Binding> {
        let Binding::Tuple(mut parts) = self.binding(tuple)? else {
            fail!(origin, "this is not a tuple, so it has no field {position}");
        };
        if position >= parts.len() {
            fail!(
                origin,
                "this tuple has {}, so it has no field {position}; they count from 0",
                count(parts.len(), "field")
            );
        }
        Ok(parts.swap_remove(position))
    }

    /// Checks that `tuple` has as many `fields` as its pattern.
    pub(super) fn arity(
        &mut self,
        tuple: &Expression,
        fields: usize,
        origin: Origin,
    ) -> Result<Binding> {
        match self.binding(tuple)? {
            Binding::Tuple(parts) if parts.len() == fields => Ok(Binding::Tuple(Vec::new())),
            Binding::Tuple(parts) => fail!(
                origin,
                "this pattern has {}, but its tuple has {}; write a name or `_` for each",
                count(fields, "field"),
                parts.len()
            ),
            _ => fail!(
                origin,
                "this pattern needs a tuple, but its value is none; write one name"
            ),
        }
    }

    /// The scalars of a tuple, or a scalar alone.
    pub(super) fn scalars(&mut self, binding: &Binding, origin: Origin) -> Result<Vec<NodeId>> {
        let Binding::Tuple(parts) = binding else {
            return Ok(vec![self.as_value(binding.clone(), origin)?]);
        };
        let mut scalars = Vec::new();
        for part in parts {
            scalars.extend(self.scalars(part, origin)?);
        }
        Ok(scalars)
    }

    /// The scalars of `expression`, which must have the form of `like` and the types of its `expected` scalars.
    pub(super) fn scalars_like(
        &mut self,
        like: &Binding,
        expected: &[NodeId],
        expression: &Expression,
    ) -> Result<Vec<NodeId>> {
        let (found, origin) = (self.binding(expression)?, expression.origin);
        let scalars = self.scalars(&found, origin)?;
        if form(like) != form(&found) {
            fail!(
                origin,
                "mismatched types: expected `{}`, found `{}`",
                form(like),
                form(&found)
            );
        }
        for (&expected, &found) in expected.iter().zip(&scalars) {
            self.types
                .unify(self.type_of(expected), self.type_of(found), origin)?;
        }
        Ok(scalars)
    }

    /// `if condition { then } else { otherwise }`
    pub(super) fn choice(
        &mut self,
        condition: &Expression,
        then: &Expression,
        otherwise: &Expression,
    ) -> Result<Binding> {
        let test = self.value(condition)?;
        self.require_bool(test, condition.origin)?;
        let first = self.binding(then)?;
        let firsts = self.scalars(&first, then.origin)?;
        let seconds = self.scalars_like(&first, &firsts, otherwise)?;
        let mut chosen = (firsts.into_iter().zip(seconds)).map(|(then, otherwise)| {
            self.node(NodeKind::If(test, then, otherwise), self.type_of(then))
        });
        Ok(first.with_scalars(&mut chosen))
    }
}

/// Writes `(_, (_, _))`.
fn form(binding: &Binding) -> String {
    match binding {
        Binding::Tuple(parts) => format!("({})", Vec::from_iter(parts.iter().map(form)).join(", ")),
        _ => "_".into(),
    }
}
