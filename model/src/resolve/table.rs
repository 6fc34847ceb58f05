//! An array in a formula is a list of values. Indexed by anything but a literal, it becomes a tensor.

use super::{Binding, Resolver};
use crate::Origin;
use crate::declaration::{Expression, Role};
use crate::error::{Result, fail};
use crate::formula::*;

impl Resolver<'_> {
    /// `[a, b]`, whose items may be arrays of one shape.
    pub(super) fn list(&mut self, expressions: &[Expression]) -> Result<Binding> {
        let (mut shape, mut items) = (None, Vec::new());
        for expression in expressions {
            let (sizes, inner) = match self.binding(expression)? {
                Binding::Array(inner) => (vec![inner.len()], inner),
                Binding::Table(sizes, inner) => (sizes, inner),
                other => (Vec::new(), vec![self.as_value(other, expression.origin)?]),
            };
            if *shape.get_or_insert_with(|| sizes.clone()) != sizes {
                fail!(
                    expression.origin,
                    "the items of an array need one shape, and this differs from the first"
                );
            }
            items.extend(inner);
        }
        Ok(match shape {
            Some(sizes) if !sizes.is_empty() => {
                Binding::Table([vec![expressions.len()], sizes].concat(), items)
            }
            _ => Binding::Array(items),
        })
    }

    /// `table[i][j]`
    pub(super) fn look_up(
        &mut self,
        table: &Expression,
        subscripts: &[Expression],
    ) -> Result<NodeId> {
        let binding = self.tensor_binding(table)?;
        if let Binding::Tensor(_) | Binding::Unseen(_) = binding {
            fail!(
                subscripts[0].origin,
                "subscripts go in a list; write `[[i, j]]`, in double brackets"
            );
        }
        let read = self.access(binding, table, subscripts)?;
        Ok(self.read_node(read))
    }

    /// The temporary that holds `items`.
    pub(super) fn table(
        &mut self,
        sizes: &[usize],
        items: Vec<NodeId>,
        origin: Origin,
    ) -> Result<TensorId> {
        let Some(&first) = items.first() else {
            fail!(origin, "a table needs an item");
        };
        let shape = Vec::from_iter(
            sizes
                .iter()
                .map(|&size| Dimension::Size((size as i128).into())),
        );
        let is_same = |(tensor, others): &&(TensorId, _)| {
            *others == items && self.formula.tensors[*tensor].shape == shape
        };
        if let Some((tensor, _)) = self.formula.tables.iter().find(is_same) {
            return Ok(*tensor);
        }
        for &item in &items {
            let is_operand = |(_, read): (_, &Read)| {
                self.formula.tensors[read.tensor].role == Some(Role::Scalar)
            };
            let Node {
                indices,
                accumulators,
                ..
            } = &self.formula.nodes[item];
            if !indices.is_empty()
                || !accumulators.is_empty()
                || !self.formula.reads(item).all(is_operand)
            {
                fail!(
                    origin,
                    "a table holds only literals, constants, attributes and scalar operands; to choose among other values, use `match`"
                );
            }
            self.types
                .unify(self.type_of(first), self.type_of(item), origin)?;
        }
        let tensor = self.temporary("table", self.type_of(first), shape);
        self.written.insert(tensor);
        self.formula.tables.push((tensor, items));
        Ok(tensor)
    }
}
