//! Ties a [`Nest`], which is plain data, to the generic and the values that it stands for.

mod key;
mod read;
mod shifts;

use super::cost::{Nest, OperandId, PerOperand};
use super::dot::Dot;
use super::effects::Effects;
use crate::abi::frame::RawMemory;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::base_address;
use opsmith_transforms::stock::structured::{Access, Generic, combiner};
use opsmith_transforms::stock::symbols::Symbols;
use rustc_hash::FxHashMap;

pub use read::{has_kernel, has_vector_form, lane_element, stated_layout};

/// The generics of a block that no group has taken yet.
pub type Waiting<'f> = FxHashMap<Op<'f>, Member<'f>>;

/// A generic that has a vector form, and so becomes a member of some group.
pub struct Member<'f> {
    pub generic: Generic<'f>,
    pub nest: Nest,
    pub accesses: PerOperand<Access<'f>>,
    pub buffers: Vec<Buffer<'f>>,
    /// The scalars that come from outside the body.
    pub scalars: Vec<Value<'f>>,
    /// The memrefs that the body reads by itself.
    pub looked_up: Vec<Value<'f>>,
    pub symbols: Symbols<'f>,
    /// Every op of the body.
    pub ops: Vec<Op<'f>>,
    pub effects: Effects<'f>,
}

pub struct Buffer<'f> {
    pub memref: Value<'f>,
    pub element: Element,
    /// How many elements of its memory come before it, unless it is row-major.
    first: Option<Value<'f>>,
    pub sizes: Vec<Quantity>,
    pub steps: Vec<Quantity>,
}

impl<'f> Buffer<'f> {
    pub fn pointer(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let pointer = builder.pointer_to(base_address(builder, self.memref)?)?;
        match self.first {
            Some(first) => builder.offset(pointer, self.element, first),
            None => Ok(pointer),
        }
    }
}

impl<'f> Member<'f> {
    pub fn buffer(&self, memref: Value<'f>) -> Option<&Buffer<'f>> {
        self.buffers.iter().find(|buffer| buffer.memref == memref)
    }

    /// The operand whose elements `value` stands for, if it is an argument of the body.
    pub fn operand_of(&self, value: Value<'f>) -> Option<OperandId> {
        let is_argument = value.definition().is_none() && value.block() == Some(self.generic.body);
        is_argument.then(|| value.position().into())
    }

    /// The position of `output` among the generic's outputs.
    pub fn result_number(&self, output: OperandId) -> usize {
        usize::from(output) - self.generic.inputs.len()
    }

    pub fn output(&self, result_number: usize) -> OperandId {
        (self.generic.inputs.len() + result_number).into()
    }

    /// The op that folds each term into `output`, and its identity, if their order is free.
    pub fn combiner(&self, output: OperandId) -> Option<(Op<'f>, Constant)> {
        combiner(&self.generic, self.result_number(output))
    }

    /// The operands that are memrefs.
    pub fn memref_accesses(&self) -> impl Iterator<Item = (OperandId, &Access<'f>)> {
        let accesses = self.accesses.iter_enumerated();
        accesses.filter(|(_, access)| access.value.type_ref().is_memref())
    }

    /// The memref of each access, through a map or not.
    pub fn memrefs(&self) -> impl Iterator<Item = Value<'f>> {
        self.memref_accesses()
            .map(|(_, access)| access.value)
            .chain(self.looked_up.iter().copied())
    }

    /// Whether `access` has an element of its own for each point.
    pub fn reads_whole(&self, access: &Access) -> bool {
        access.is_projection() && self.nest.active().all(|each| access.has_loop(each.into()))
    }

    /// Whether `output` can take the place of `input`: each point reads just the element that it writes.
    pub fn may_overwrite(&self, input: Value<'f>, output: Value<'f>) -> bool {
        let Some(first) = self.accesses.position(|access| access.value == input) else {
            return false;
        };
        let bytes = |operand: OperandId| self.nest.operands[operand].element.bytes();
        let is_alike = |(operand, access): (OperandId, &Access<'f>)| {
            ![input, output].contains(&access.value)
                || access.subscripts == self.accesses[first].subscripts
                    && bytes(operand) == bytes(first)
        };
        self.generic.outputs.iter().all(|each| each.value != input)
            && input.shape() == output.shape()
            && self.reads_whole(&self.accesses[first])
            && self.memref_accesses().all(is_alike)
    }

    /// The most elements that it reads of any one input that `writers` may write.
    pub fn elements_from(&self, writers: &Effects<'f>) -> f64 {
        self.memref_accesses()
            .filter(|&(each, access)| !self.nest.is_output(each) && writers.may_write(access.value))
            .map(|(input, _)| self.nest.elements(input))
            .fold(0.0, f64::max)
    }

    /// Its arithmetic, where a function such as `exp` counts once and a conversion not at all.
    pub fn operations(&self) -> Quantity {
        let mut count = 0;
        for op in &self.ops {
            let first = op.operand(0).map(Value::type_ref);
            let keeps_type = op.results().any(|result| first == Some(result.type_ref()));
            let is_index = |result: Value| result.type_ref().element() == Some(Element::Index);
            if let Some(dot) = Dot::stated_by(*op) {
                count += 2 * dot.depth() as i128 - 1;
            } else if keeps_type && !op.results().any(is_index) {
                count += 1 + i128::from(op.scalar() == Some(ScalarOp::Fma));
            }
        }
        self.nest.points() * count.into()
    }
}
