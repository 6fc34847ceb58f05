//! The one way to make an op of any dialect: collect its parts, check them, and create it at once.

use super::assumptions::{check_attribute, check_types};
use super::{Attribute, Block, Builder, Op, TypeRef, Value, ffi};
use crate::{Error, Result};
use opsmith_model::ScalarOp;
use smallvec::SmallVec;

/// What [`Builder::op`] takes to say which op to make.
pub trait OpName<'a>: Copy {
    /// The op's full name.
    fn text(self) -> &'a str;
}

impl<'a, T: AsRef<str> + ?Sized> OpName<'a> for &'a T {
    fn text(self) -> &'a str {
        self.as_ref()
    }
}

impl<'a> OpName<'a> for ScalarOp {
    fn text(self) -> &'a str {
        self.name()
    }
}

/// The parts of an op that is about to be made. See [`Builder::op`].
#[must_use = "nothing is made until `build`"]
pub struct NewOp<'a, 'f> {
    builder: &'a Builder<'f>,
    name: &'a str,
    operands: SmallVec<[Value<'f>; 4]>,
    results: SmallVec<[TypeRef<'f>; 2]>,
    attributes: SmallVec<[(&'a str, Attribute<'f>); 4]>,
    successors: Vec<Block<'f>>,
    regions: usize,
    /// An op of the same name, whose properties it starts with.
    model: Option<Op<'f>>,
}

impl<'f> Builder<'f> {
    /// Starts the op `name`, which is a [`ScalarOp`] or a text such as `tensor.empty`. It is not verified
    /// until its module is.
    pub fn op<'a>(&'a self, name: impl OpName<'a>) -> NewOp<'a, 'f> {
        let (operands, results, attributes) = Default::default();
        NewOp {
            builder: self,
            name: name.text(),
            operands,
            results,
            attributes,
            successors: Vec::new(),
            regions: 0,
            model: None,
        }
    }

    /// Starts an op with the name and the attributes of `model`, but no operands, results or regions.
    pub fn remake<'a>(&'a self, model: Op<'f>) -> NewOp<'a, 'f> {
        NewOp {
            model: Some(model),
            attributes: model.discardable_attributes().into(),
            ..self.op(model.name())
        }
    }
}

impl<'a, 'f> NewOp<'a, 'f> {
    /// Adds operands.
    pub fn operands(mut self, operands: &[Value<'f>]) -> Self {
        self.operands.extend_from_slice(operands);
        self
    }

    /// Adds results.
    pub fn results(mut self, types: &[TypeRef<'f>]) -> Self {
        self.results.extend_from_slice(types);
        self
    }

    /// Sets an attribute or a property.
    pub fn attribute(mut self, name: &'a str, value: Attribute<'f>) -> Self {
        self.attributes.retain(|(earlier, _)| *earlier != name);
        self.attributes.push((name, value));
        self
    }

    /// Says how many operands each of the op's groups has.
    pub fn segments(self, sizes: &[usize]) -> Self {
        let sizes: SmallVec<[i32; 4]> = sizes.iter().map(|&size| size as i32).collect();
        let sizes = self.builder.i32_array_attribute(&sizes);
        self.attribute("operandSegmentSizes", sizes)
    }

    /// Adds blocks to branch to.
    pub fn successors(mut self, blocks: &[Block<'f>]) -> Self {
        self.successors.extend_from_slice(blocks);
        self
    }

    /// Gives it empty regions, for [`Builder::add_block`] to fill.
    pub fn regions(self, regions: usize) -> Self {
        Self { regions, ..self }
    }

    /// Makes the op with one more result, of the type `of`, and returns its first.
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build).
    pub fn value(self, of: TypeRef<'f>) -> Result<Value<'f>> {
        self.results(&[of]).build()?.result()
    }

    /// Makes the op and inserts it, loading its dialect if need be.
    ///
    /// # Errors
    ///
    /// If no dialect has such an op, or a handle is stale.
    pub fn build(self) -> Result<Op<'f>> {
        let builder = self.builder;
        let block = builder.block_for(self.successors.iter().copied())?;
        let op = self.create()?;
        // SAFETY: The op is new, and the block is from `block_for`.
        Ok(unsafe { builder.insert(block, op) })
    }

    /// Makes the op in the graveyard. It must have no operands or successors.
    pub(super) fn build_erased(self) -> Result<Op<'f>> {
        let (graveyard, op) = (self.builder.session.graveyard.0, self.create()?);
        // SAFETY: The op is new, and the graveyard is live.
        unsafe { mlir_sys::mlirBlockAppendOwnedOperation(graveyard, op) };
        Ok(Op::wrap(op))
    }

    /// An op that is in no block.
    fn create(self) -> Result<mlir_sys::MlirOperation> {
        let builder = self.builder;
        builder.check_values(&self.operands)?;
        let (location, context) = (builder.location(), builder.context());
        for &(name, value) in &self.attributes {
            if name.is_empty() {
                return Err(Error::ir("an attribute needs a name"));
            }
            check_attribute(self.name, name, value).map_err(|error| error.at(location.place()))?;
        }
        check_types(self.name, &self.operands, &self.results)
            .map_err(|error| error.at(location.place()))?;
        let Some(name) = context.op_name(self.name) else {
            let problem = format!("no dialect has the op `{}`", self.name);
            return Err(Error::ir(problem).at(location.place()));
        };
        let operands: SmallVec<[_; 8]> = self.operands.iter().map(|operand| operand.raw).collect();
        let (results, successors) = (&self.results, &self.successors);
        // SAFETY: Every handle is live, `TypeRef` and `Block` are transparent, each count is its
        // slice's length, each attribute's name is a string, and a model has the same name. The
        // new op is in no block.
        unsafe {
            let op = ffi::opsmithCreateOp(
                name,
                location.raw,
                operands.as_ptr(),
                operands.len(),
                results.as_ptr().cast(),
                results.len(),
                successors.as_ptr().cast(),
                successors.len(),
                self.regions.try_into().unwrap_or(0),
                context.no_attributes,
            );
            if let Some(model) = self.model {
                ffi::opsmithCopyProperties(op, model.raw);
            }
            for &(name, value) in &self.attributes {
                ffi::opsmithSetAttribute(op, context.identifier(name), value.raw);
            }
            Ok(op)
        }
    }
}
