//! Constants and size arithmetic, each emitted once for an op however often its plan uses it.

use super::Emitter;
use crate::Result;
use crate::ir::{Builder, Value};
use opsmith_model::quantity::Operator;
use opsmith_model::{Constant, Element};

/// What a shared value is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key<'f> {
    Constant(Constant, Element),
    Dimension(Value<'f>, usize),
    Apply(Operator, Value<'f>, Value<'f>),
}

impl<'f> Emitter<'_, 'f> {
    fn share(
        &mut self,
        key: Key<'f>,
        build: impl FnOnce(&Builder<'f>) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        if let Some((_, value)) = self.shared.iter().find(|(other, _)| *other == key) {
            return Ok(*value);
        }
        let value = build(&self.builder)?;
        self.shared.push((key, value));
        Ok(value)
    }

    pub(super) fn constant(&mut self, value: Constant, element: Element) -> Result<Value<'f>> {
        self.share(Key::Constant(value, element), |builder| {
            builder.constant(value, builder.element_type(element))
        })
    }

    pub(super) fn index(&mut self, value: i128) -> Result<Value<'f>> {
        self.constant(Constant::Integer(value), Element::Index)
    }

    /// The size of a dynamic dimension.
    pub(super) fn dimension(&mut self, shaped: Value<'f>, axis: usize) -> Result<Value<'f>> {
        let position = self.index(axis as i128)?;

        self.share(Key::Dimension(shaped, axis), |builder| {
            builder.dimension_at(shaped, position)
        })
    }

    pub(super) fn operate(
        &mut self,
        operator: Operator,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        self.share(Key::Apply(operator, left, right), |builder| {
            builder.operate(operator, left, right)
        })
    }
}
