//! Checks the sizes of allocations, slices and reshapes.

use super::Checker;
use crate::ops::literal;
use crate::shapes::reassociation;
use crate::structured::{Generic, assign};
use crate::symbols::product;
use opsmith_builder::model::Container;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Result, Size, Value};

impl<'f> Checker<'f> {
    pub(super) fn shapes(&mut self) -> Result<()> {
        let operands = self.op.operands();
        match self.op.name().split_once('.').unwrap_or_default() {
            ("linalg", "generic") => {
                Generic::read(self.op).map_or(Ok(()), |generic| self.generic(&generic))
            }
            ("tensor", "empty" | "generate") | ("memref", "alloc" | "alloca") => {
                self.sizes(&operands)
            }
            ("tensor", "splat") => self.sizes(&operands[1..]),
            ("tensor", "extract_slice") | ("memref", "subview") => {
                self.slice(operands[0], &operands[1..]).map(drop)
            }
            ("tensor", "insert_slice") => self.insert_slice(&operands),
            ("tensor" | "memref", "cast") => self
                .shape(operands[0])
                .and_then(|shape| self.result_shape(&shape)),
            ("tensor" | "memref", "expand_shape") => self.expand(&operands),
            ("tensor", "concat") => self.concat(&operands),
            ("tensor", "pad") => self.pad(&operands),
            ("memref", "copy") => self.same_shapes(&operands, None).map(drop),
            ("arith", "constant") => self.expand_splat(),
            _ => Ok(()),
        }
    }

    fn sizes(&mut self, sizes: &[Value<'f>]) -> Result<()> {
        sizes.iter().try_for_each(|&size| {
            let size = self.symbols.signed(size);
            self.is_size(&size)
        })
    }

    /// The items of the attribute `name`, with the next of `dynamic` for each that is not static.
    fn mixed(
        &mut self,
        name: &str,
        dynamic: &mut impl Iterator<Item = Value<'f>>,
    ) -> Vec<Quantity> {
        let items = self
            .op
            .attribute(name)
            .and_then(|items| items.as_integers())
            .unwrap_or_default();
        let item = |item| match item {
            i64::MIN => dynamic
                .next()
                .map(|value| self.symbols.signed(value))
                .unwrap_or_default(),
            item => i128::from(item).into(),
        };
        items.into_iter().map(item).collect()
    }

    /// Checks a slice of `whole`, and returns the operands that are its dynamic sizes.
    fn slice(&mut self, whole: Value<'f>, dynamic: &[Value<'f>]) -> Result<Vec<Value<'f>>> {
        let mut rest = dynamic.iter().copied();
        let offsets = self.mixed("static_offsets", &mut rest);
        let first_size = dynamic.len() - rest.len();
        let sizes = self.mixed("static_sizes", &mut rest);
        let dynamic_sizes = dynamic[first_size..dynamic.len() - rest.len()].to_vec();
        let (steps, shape) = (self.mixed("static_strides", &mut rest), self.shape(whole)?);
        sizes.iter().try_for_each(|size| self.is_size(size))?;
        self.unless_empty = sizes.clone();
        for (axis, (((first, count), step), size)) in offsets
            .into_iter()
            .zip(sizes)
            .zip(steps)
            .zip(&shape)
            .enumerate()
        {
            let (last, fault) = (
                first.clone() + (count - 1.into()) * step,
                format!("the slice of dimension {axis} is out of range"),
            );
            self.inside(&first, &first, size, &fault)?;
            self.inside(&last, &last, size, &fault)?;
        }
        self.unless_empty.clear();
        Ok(dynamic_sizes)
    }

    fn insert_slice(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let sizes = self.slice(operands[1], &operands[2..])?;
        for (found, size) in Size::dynamic(&self.builder.dimensions(operands[0])?)
            .into_iter()
            .zip(sizes)
        {
            let (found, size) = (self.symbols.signed(found), self.symbols.signed(size));
            self.equal(
                &found,
                &size,
                "the source does not have the size of the slice",
            )?;
        }
        Ok(())
    }

    /// Requires the sizes that the result's type claims to be those of `shape`.
    fn result_shape(&self, shape: &[Quantity]) -> Result<()> {
        for (axis, (size, claimed)) in shape
            .iter()
            .zip(self.op.result()?.type_ref().shape())
            .enumerate()
        {
            match claimed {
                Some(claimed) => self.equal(
                    size,
                    &(claimed as i128).into(),
                    &format!("dimension {axis} is not {claimed}"),
                )?,
                None => self.is_size(size)?,
            }
        }
        Ok(())
    }

    fn expand(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let sizes = self.mixed("static_output_shape", &mut operands[1..].iter().copied());
        self.result_shape(&sizes)?;
        let groups = reassociation(self.op);
        for (axis, (group, whole)) in groups.into_iter().zip(self.shape(operands[0])?).enumerate() {
            let parts: Vec<_> = group.into_iter().map(|part| sizes[part].clone()).collect();
            // Each partial product is bounded, so that the next cannot wrap.
            (2..parts.len())
                .try_for_each(|count| self.is_size(&product(parts[..count].to_vec())))?;
            self.equal(
                &product(parts),
                &whole,
                &format!("the new sizes do not multiply to dimension {axis}"),
            )?;
        }
        Ok(())
    }

    /// Requires equal shapes, but for the dimension `joined`, and returns the shape of the whole.
    fn same_shapes(
        &mut self,
        operands: &[Value<'f>],
        joined: Option<usize>,
    ) -> Result<Vec<Quantity>> {
        let mut whole = self.shape(operands[0])?;
        for &operand in &operands[1..] {
            for (axis, size) in self.shape(operand)?.into_iter().enumerate() {
                match joined == Some(axis) {
                    true => whole[axis] = whole[axis].clone() + size,
                    false => self.equal(
                        &whole[axis],
                        &size,
                        &format!("the operands differ in dimension {axis}"),
                    )?,
                }
            }
        }
        Ok(whole)
    }

    fn concat(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let joined = self.op.attribute("dim").and_then(|axis| axis.as_integer());
        let whole = self.same_shapes(operands, joined.map(|axis| axis as usize))?;
        self.result_shape(&whole)
    }

    fn pad(&mut self, operands: &[Value<'f>]) -> Result<()> {
        let mut dynamic = operands[1..].iter().copied();
        let (low, high) = (
            self.mixed("static_low", &mut dynamic),
            self.mixed("static_high", &mut dynamic),
        );
        low.iter()
            .chain(&high)
            .try_for_each(|padding| self.at_most(&0.into(), padding, "the padding is negative"))?;
        let padded: Vec<_> = self
            .shape(operands[0])?
            .into_iter()
            .zip(low)
            .zip(high)
            .map(|((size, low), high)| size + low + high)
            .collect();
        self.result_shape(&padded)
    }

    /// A splat takes a few bytes of text but may be too large for a global.
    fn expand_splat(&self) -> Result<()> {
        let result = self.op.result()?;
        let (Some(_), Some(element), true) = (
            result.as_constant(),
            result.type_ref().element(),
            result.type_ref().is_tensor(),
        ) else {
            return Ok(());
        };
        let empty = self.builder.allocate(
            Container::Tensor,
            element,
            &self.builder.dimensions(result)?,
        )?;
        let (builder, of) = (&self.builder, result.type_ref().element_type());
        let scalar = match literal(result) {
            Some(value) => builder.constant(value, of)?,
            None => {
                let single = builder.parse_type(&format!("tensor<{of}>"))?;
                let Some(value) = self
                    .op
                    .attribute("value")
                    .and_then(|splat| splat.reshaped(single))
                else {
                    return Ok(());
                };
                builder.load(
                    builder
                        .op("arith.constant")
                        .attribute("value", value)
                        .value(single)?,
                    &[],
                )?
            }
        };
        let filled = assign(builder, scalar, empty)?;
        self.builder.replace(self.op, &[filled])
    }
}
