//! Reads and writes the tile of an operand as one vector.

use super::lanes::{reshape, transpose, vector_type};
use crate::stock::ops::poison;
use crate::stock::structured::Access;
use opsmith_builder::ir::NewOp;
use opsmith_builder::model::Element;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Value};

fn updated<'f>(write: NewOp<'_, 'f>, target: Value<'f>) -> Result<Value<'f>> {
    match target.type_ref().is_tensor() {
        true => write.value(target.type_ref()),
        false => write.build().map(|_| target),
    }
}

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
        let (corner, shape) = access
            .subscripts
            .iter()
            .map(dimension)
            .collect::<Option<_>>()?;
        let order = Vec::from_iter(access.subscripts.iter().filter_map(Quantity::as_index));
        let loops = Vec::from_iter((0..lanes.len()).filter(|index| order.contains(index)));
        // A vector is packed bit by bit, but memory gives each element a power of two of bytes.
        let is_packed_alike = access
            .value
            .element()
            .is_some_and(|element| element != Element::Bool);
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
        self.corner
            .iter()
            .map(|&index| builder.index(index))
            .collect()
    }

    /// A transfer stops at the end of the operand, which is where a partial tile ends.
    fn transfer<'a>(&self, builder: &'a Builder<'f>, name: &'a str) -> Result<NewOp<'a, 'f>> {
        let rank = self.shape.len();
        let identity =
            builder.indexing_map(rank, &Vec::from_iter((0..rank).map(Quantity::index)))?;
        let sizes = self.operand.shape().into_iter().zip(&self.shape);
        let in_bounds = Vec::from_iter(sizes.map(|(size, &needed)| size >= Some(needed)));
        Ok(builder
            .op(name)
            .attribute("permutation_map", identity)
            .attribute(
                "in_bounds",
                builder.parse_attribute(&format!("{in_bounds:?}"))?,
            ))
    }

    /// With no loops, it gives a scalar.
    pub fn read(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let (position, element) = (
            self.position(builder)?,
            self.operand.type_ref().element_type(),
        );
        if self.loops.is_empty() {
            return builder.load(self.operand, &position);
        }
        let vector = self
            .transfer(builder, "vector.transfer_read")?
            .operands(&[self.operand])
            .operands(&position)
            .operands(&[poison(builder, element)?])
            .segments(&[1, position.len(), 1, 0])
            .value(vector_type(builder, &self.shape, element)?)?;
        transpose(
            builder,
            reshape(builder, vector, &self.lanes)?,
            &self.order,
            &self.loops,
        )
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
        updated(write, self.operand)
    }
}
