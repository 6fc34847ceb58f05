//! Reads of tensors: affine subscripts and gathers.

use super::statement::is_rest;
use super::{Binding, Resolver, Rest};
use crate::declaration::{Expression, Role, Syntax};
use crate::error::{Result, count, fail};
use crate::formula::*;
use crate::{Elements, Function, Origin};

impl Resolver<'_> {
    /// The one element of a scalar operand or a tensor with no dimensions.
    pub(super) fn whole(&mut self, tensor: TensorId) -> NodeId {
        let read = Read {
            tensor,
            subscripts: Vec::new(),
            guard: Guard::Sizes,
            origins: Vec::new(),
        };
        self.node(NodeKind::Read(read), self.formula.tensors[tensor].element)
    }

    /// `tensor[[subscripts]]`
    pub(super) fn read(
        &mut self,
        tensor: &Expression,
        subscripts: &[Expression],
    ) -> Result<NodeId> {
        let binding = self.tensor_binding(tensor)?;
        if let (Binding::Value(node), true) = (
            &binding,
            self.frame.on_scalars && subscripts.iter().all(is_rest),
        ) {
            return Ok(*node);
        }
        let read = self.access(binding, tensor, subscripts)?;
        for (subscript, &origin) in read.subscripts.iter().zip(&read.origins) {
            let Subscript::Computed(node) = *subscript else {
                continue;
            };
            let is_affine = matches!(&self.formula.nodes[node].kind, NodeKind::Quantity(quantity) if quantity.is_affine());
            if !is_affine
                && !self.is_dependent(node)
                && self.formula.reads(node).next().is_none()
                && self.formula.nodes[node].accumulators.is_empty()
            {
                let name = &self.formula.tensors[read.tensor].name;
                fail!(
                    origin,
                    "this subscript is not affine: an index can only be added, and scaled or divided by a size or a constant; for a checked read anywhere, write `{name}.get([..]).unwrap()`"
                );
            }
        }
        Ok(self.read_node(read))
    }

    pub(super) fn read_node(&mut self, read: Read) -> NodeId {
        let element = self.formula.tensors[read.tensor].element;
        self.node(NodeKind::Read(read), element)
    }

    pub(super) fn tensor_binding(&mut self, tensor: &Expression) -> Result<Binding> {
        match &*tensor.syntax {
            Syntax::Name(name) => self.named(name, true, tensor.origin),
            _ => self.binding(tensor),
        }
    }

    /// Notes that the formula uses the elements of `tensor`.
    pub(super) fn mark_read(&mut self, tensor: TensorId, origin: Origin) -> Result<()> {
        self.read.insert(tensor);
        let unwritten = !self.written.contains(&tensor);
        let Tensor {
            name,
            role,
            contents,
            ..
        } = &mut self.formula.tensors[tensor];
        match role {
            Some(Role::Shape) => fail!(
                origin,
                "`{name}` only lends its sizes; to read it, declare it as a `Tensor<..>`"
            ),
            Some(Role::Output) | None if unwritten => *contents = Contents::Required,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn access(
        &mut self,
        binding: Binding,
        base: &Expression,
        expressions: &[Expression],
    ) -> Result<Read> {
        let tensor = match binding {
            Binding::Tensor(tensor) => tensor,
            Binding::Unseen(unseen) => self.unseen_tensor(&unseen, expressions, base.origin),
            Binding::Array(items) => self.table(&[items.len()], items, base.origin)?,
            Binding::Table(sizes, items) => self.table(&sizes, items, base.origin)?,
            Binding::Tuple(_) => fail!(
                base.origin,
                "this is a tuple; take one field of it, as in `x.sort(0).0[[i]]`, or name each, as in `let (values, places) = x.sort(0);`"
            ),
            _ => fail!(
                base.origin,
                "this is not a tensor, so it takes no subscripts; use it as it is"
            ),
        };
        // What a statement needs of its own target is known once it has its order.
        if self.frame.target == Some(tensor) {
            self.read.insert(tensor);
        } else {
            self.mark_read(tensor, base.origin)?;
        }
        self.subscripted(tensor, base.origin, expressions)
    }

    /// Whether `node` uses an index whose range depends on another, or on data.
    fn is_dependent(&self, node: NodeId) -> bool {
        let mut indices = self.formula.nodes[node].indices.iter();
        indices.any(|&index| self.formula.indices[index].is_dependent)
    }

    /// The element of `tensor` at `expressions`.
    pub(super) fn subscripted(
        &mut self,
        tensor: TensorId,
        origin: Origin,
        expressions: &[Expression],
    ) -> Result<Read> {
        let name = self.formula.tensors[tensor].name.clone();
        if let [only] = expressions
            && let Syntax::List(_) = *only.syntax
        {
            fail!(
                only.origin,
                "these subscripts are in one pair of brackets too many; write `{name}[[i, j]]`, but `{name}.get([i, j])`"
            );
        }
        let mut read = Read {
            tensor,
            subscripts: Vec::new(),
            guard: Guard::Sizes,
            origins: Vec::new(),
        };
        for (expression, dimensions) in
            expressions
                .iter()
                .zip(self.spread(tensor, &name, expressions, origin)?)
        {
            if is_rest(expression) {
                read.subscripts.extend(self.rest_subscripts(
                    &dimensions,
                    &name,
                    expression.origin,
                )?);
            } else {
                let node = self.subscript(expression)?;
                read.subscripts.push(match &self.formula.nodes[node].kind {
                    // Bounds that are only limits would refuse sound reads, so check each element.
                    NodeKind::Quantity(quantity)
                        if quantity.is_affine()
                            && quantity.has_exact_bounds()
                            && !self.is_dependent(node) =>
                    {
                        Subscript::Affine(quantity.clone())
                    }
                    _ => Subscript::Computed(node),
                });
            }
            read.origins
                .resize(read.subscripts.len(), expression.origin);
        }
        Ok(read)
    }

    /// An integer in a place that needs an index. Arithmetic there is on indices, whatever the
    /// types of its parts.
    pub(super) fn subscript(&mut self, expression: &Expression) -> Result<NodeId> {
        use Function::{Add, Div, Mul, Neg, Rem, Sub};
        let origin = expression.origin;
        if let Syntax::Apply(function @ (Add | Sub | Mul | Div | Rem | Neg), _, parts) =
            &*expression.syntax
        {
            return self.nested(origin, |resolver| {
                let parts: Result<Vec<_>> = parts
                    .iter()
                    .map(|part| Ok((resolver.subscript(part)?, part.origin)))
                    .collect();
                resolver.apply(*function, &parts?, origin)
            });
        }
        let node = self.value(expression)?;
        self.types.require(
            self.type_of(node),
            Elements::INTEGER.or(Elements::INDEX),
            "a subscript or size".into(),
            origin,
        );
        Ok(self.as_index(node))
    }

    /// The dimensions of `tensor` that each subscript covers: one, or any number for `..`.
    pub(super) fn spread(
        &self,
        tensor: TensorId,
        name: &str,
        subscripts: &[Expression],
        origin: Origin,
    ) -> Result<Vec<Vec<Dimension>>> {
        let shape = &self.formula.tensors[tensor].shape;
        let mut rests = subscripts.iter().filter(|subscript| is_rest(subscript));
        let has_rest = rests.next().is_some();
        if let Some(second) = rests.next() {
            fail!(
                second.origin,
                "`..` can stand only once among the subscripts"
            );
        }
        let named = subscripts.len() - usize::from(has_rest);
        let batch = shape.iter().find_map(|dimension| match dimension {
            Dimension::Batch(batch) => Some(&self.formula.batches[*batch]),
            Dimension::Size(_) => None,
        });
        if let (Some(batch), false) = (batch, has_rest) {
            fail!(
                origin,
                "`{name}` has the dimensions `[{batch}]`; write `..` for them among its subscripts"
            );
        }
        if named > shape.len() || named < shape.len() && !has_rest {
            let rank = shape.len() - usize::from(batch.is_some());
            fail!(
                origin,
                "`{name}` has {}, but it is given {}; give one for each",
                count(rank, "dimension"),
                count(named, "subscript")
            );
        }
        let mut dimensions = shape.iter().cloned();
        let mut spread = Vec::new();
        for subscript in subscripts {
            let covered: Vec<_> = dimensions
                .by_ref()
                .take(if is_rest(subscript) {
                    shape.len() - named
                } else {
                    1
                })
                .collect();
            if let ([Dimension::Batch(batch)], false) = (&covered[..], is_rest(subscript)) {
                fail!(
                    subscript.origin,
                    "this subscript falls on `[{}]` of `{name}`; only `..` can stand for it",
                    self.formula.batches[*batch]
                );
            }
            spread.push(covered);
        }
        Ok(spread)
    }

    pub(super) fn rest_indices(&mut self, dimensions: &[Dimension]) -> Vec<IndexId> {
        dimensions
            .iter()
            .map(|dimension| self.index("..", dimension.clone()))
            .collect()
    }

    fn rest_subscripts(
        &mut self,
        dimensions: &[Dimension],
        name: &str,
        origin: Origin,
    ) -> Result<Vec<Subscript>> {
        let indices = match self.frame.rest.clone() {
            Rest::Absent => fail!(
                origin,
                "`..` is not bound; put it among the subscripts on the left, or reduce over it with `sum(|..| ..)`"
            ),
            Rest::Open => self.rest_indices(dimensions),
            Rest::Indices(indices) => indices,
        };
        self.frame.rest = Rest::Indices(indices.clone());
        let extents: Vec<_> = indices
            .iter()
            .map(|&index| self.formula.indices[index].extent.clone())
            .collect();
        if have_one_rank(&extents, dimensions) {
            return Ok(indices
                .iter()
                .map(|&index| self.formula.plain(index))
                .collect());
        }
        if self.unseen_batch {
            return Ok(dimensions
                .iter()
                .map(|_| Subscript::Affine(0.into()))
                .collect());
        }
        let (expected, found) = (self.show_shape(&extents), self.show_shape(dimensions));
        fail!(
            origin,
            "`..` stands for `<{expected}>` in this statement, but for `<{found}>` in `{name}`; give both the same dimensions"
        )
    }

    pub(super) fn show_shape(&self, shape: &[Dimension]) -> String {
        let show = |dimension: &Dimension| match dimension {
            Dimension::Size(size) => self.show(size),
            Dimension::Batch(batch) => format!("[{}]", self.formula.batches[*batch]),
        };
        shape.iter().map(show).collect::<Vec<_>>().join(", ")
    }
}

/// Whether two shapes have equal ranks whatever each `[B]` is.
pub(super) fn have_one_rank(left: &[Dimension], right: &[Dimension]) -> bool {
    let alike = |pair: (&Dimension, &Dimension)| {
        matches!(pair, (Dimension::Size(_), Dimension::Size(_))) || pair.0 == pair.1
    };
    left.len() == right.len() && left.iter().zip(right).all(alike)
}
