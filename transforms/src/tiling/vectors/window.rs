//! Reads and writes the tile of an operand as one vector.

use super::lanes::{reshape, transpose};
use crate::stock::ops::poison;
use crate::stock::structured::Access;
use opsmith_builder::ir::NewOp;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Result, Value};

/// An operand whose every dimension has a loop of its own, or a constant subscript.
pub struct Window<'f> {
    operand: Value<'f>,
    corner: Vec<i128>,
    /// The size of the window in each dimension of the operand.
    shape: Vec<usize>,
    /// The loops of those dimensions.
    order: Vec<usize>,
    /// The same loops in ascending order. They are the dimensions of what is read and written.
    pub loops: Vec<usize>,
    lanes: Vec<usize>,
}

impl<'f> Window<'f> {
    pub fn new(access: &Access<'f>, lanes: &[usize]) -> Option<Self> {
        let dimension = |subscript: &Quantity| match subscript.as_index() {
            Some(index) => Some((0, lanes[index])),
            None => Some((subscript.as_constant()?, 1)),
        };
        let dimensions = access.subscripts.iter().map(dimension);
        let (corner, shape) = dimensions.collect::<Option<_>>()?;
        let order = Vec::from_iter(access.subscripts.iter().filter_map(Quantity::as_index));
        let loops = Vec::from_iter((0..lanes.len()).filter(|index| order.contains(index)));
        // A vector is packed bit by bit, but memory gives each element a power of two of bytes.
        let is_packed_alike = !matches!(access.value.element(), None | Some(Element::Bool));
        (loops.len() == order.len() && (is_packed_alike || loops.is_empty())).then(|| Self {
            operand: access.value,
            corner,
            shape,
            lanes: order.iter().map(|&index| lanes[index]).collect(),
            order,
            loops,
        })
    }

    fn position(&self, builder: &Builder<'f>) -> Result<Vec<Value<'f>>> {
        self.corner.iter().map(|&at| builder.index(at)).collect()
    }

    /// A transfer stops at the end of the operand, which is where a partial tile ends.
    fn transfer<'a>(&self, builder: &'a Builder<'f>, name: &'a str) -> Result<NewOp<'a, 'f>> {
        let dimensions = self.shape.len();
        let results = Vec::from_iter((0..dimensions).map(Quantity::index));
        let identity = builder.indexing_map(dimensions, &results)?;
        let mut in_bounds = Vec::new();
        for (size, &needed) in self.operand.shape().into_iter().zip(&self.shape) {
            let fits = Constant::Integer((size >= Some(needed)).into());
            in_bounds.push(builder.number_attribute(fits, builder.element_type(Element::Bool))?);
        }
        let transfer = builder.op(name).attribute("permutation_map", identity);
        Ok(transfer.attribute("in_bounds", builder.list_attribute(&in_bounds)))
    }

    /// With no loops, it gives a scalar.
    pub fn read(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let position = self.position(builder)?;
        let element = self.operand.type_ref().element_type();
        if self.loops.is_empty() {
            return builder.load(self.operand, &position);
        }
        let vector = self
            .transfer(builder, "vector.transfer_read")?
            .operands(&[self.operand])
            .operands(&position)
            .operands(&[poison(builder, element)?])
            .segments(&[1, position.len(), 1, 0])
            .value(builder.vector_type(self.shape.clone(), element)?)?;
        let vector = reshape(builder, vector, &self.lanes)?;
        transpose(builder, vector, &self.order, &self.loops)
    }

    /// Takes what [`read`](Self::read) gives. Returns the new tensor, or the memref itself.
    pub fn write(&self, builder: &Builder<'f>, value: Value<'f>) -> Result<Value<'f>> {
        let position = self.position(builder)?;
        if self.loops.is_empty() {
            return builder.store(value, self.operand, &position);
        }
        let vector = transpose(builder, value, &self.loops, &self.order)?;
        let write = self
            .transfer(builder, "vector.transfer_write")?
            .operands(&[reshape(builder, vector, &self.shape)?, self.operand])
            .operands(&position)
            .segments(&[1, 1, position.len(), 0]);
        if self.operand.type_ref().is_tensor() {
            return write.value(self.operand.type_ref());
        }
        write.build()?;
        Ok(self.operand)
    }
}
