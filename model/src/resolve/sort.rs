//! `sort` and `topk` are one step, which reads a copy of their tensor and writes two temporaries.

use super::{Binding, Resolver};
use crate::declaration::Sorting;
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::Quantity;
use crate::{Elements, Origin};

impl Resolver<'_> {
    /// Gives the values and their old positions.
    pub(super) fn sort(&mut self, sorting: &Sorting, origin: Origin) -> Result<Binding> {
        let binding = self.tensor_binding(&sorting.tensor)?;
        let count = sorting
            .count
            .as_ref()
            .map(|count| self.size(count))
            .transpose()?;
        let source = match binding {
            Binding::Tensor(tensor) => tensor,
            Binding::Unseen(_) => return Ok(Binding::Tuple(vec![binding; 2])),
            _ => fail!(
                sorting.tensor.origin,
                "only a tensor can be sorted; assign this to a temporary first"
            ),
        };
        self.mark_read(source, origin)?;
        let Tensor {
            name,
            element,
            shape,
            ..
        } = &self.formula.tensors[source];
        let (name, element, shape) = (name.clone(), *element, shape.clone());
        self.types.require(
            element,
            Elements::REAL.or(Elements::INDEX),
            "sorting".into(),
            origin,
        );
        let Some((dimension, length)) = named_dimension(&shape, sorting.dimension) else {
            fail!(
                origin,
                "`{name}` has the shape `<{}>`, which has no dimension {} to sort along; count from 0, or back from -1",
                self.show_shape(&shape),
                sorting.dimension
            );
        };
        let keys = self.copy(source, &shape)?;
        let indices = self.rest_indices(&shape);
        let position = self.quantity(Quantity::index(indices[dimension]));
        let mut kept = shape;
        if let Some(count) = count {
            let message = format!(
                "`topk` takes more elements than dimension {} of `{name}` has",
                sorting.dimension
            );
            let requirement = Requirement {
                evidence: vec![("count", count.clone()), ("size", length.clone())],
                ..Requirement::new(count.clone(), Relation::AtMost, length, message)
            };
            self.require(requirement, &[].into(), origin)?;
            kept[dimension] = Dimension::Size(count);
        }
        let values = self.temporary(&name, element, kept.clone());
        let positions = self.temporary(&name, self.type_of(position), kept);
        self.written.extend([values, positions]);
        self.formula.actions.push(Action::Sort {
            keys,
            values,
            positions,
            dimension,
            descending: sorting.descending,
        });
        Ok(Binding::Tuple(
            [values, positions].map(Binding::Tensor).into(),
        ))
    }

    /// A temporary with the elements of `source`.
    fn copy(&mut self, source: TensorId, shape: &[Dimension]) -> Result<TensorId> {
        let indices = self.rest_indices(shape);
        let element = self.element_at(source, &indices, Origin::default());
        let name = self.formula.tensors[source].name.clone();
        let copy = self.temporary(&name, self.type_of(element), shape.to_vec());
        self.assign_whole(copy, indices, element)?;
        Ok(copy)
    }
}

/// The position and the size of a dimension, unless a `[B]` comes first from the end that it counts from.
fn named_dimension(shape: &[Dimension], dimension: i128) -> Option<(usize, Quantity)> {
    let from_end = dimension < 0;
    let position =
        usize::try_from(dimension + if from_end { shape.len() as i128 } else { 0 }).ok()?;
    let Dimension::Size(size) = shape.get(position)? else {
        return None;
    };
    let passed = if from_end {
        &shape[position..]
    } else {
        &shape[..position]
    };
    let is_named = |passed: &Dimension| matches!(passed, Dimension::Size(_));
    passed
        .iter()
        .all(is_named)
        .then(|| (position, size.clone()))
}
