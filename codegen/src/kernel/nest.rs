//! A generic as a nest of loops over flat memory: each operand is a pointer and an offset.

mod key;
mod measure;
mod read;

use super::effects::Effects;
use crate::abi::frame::RawMemory;
use opsmith_builder::model::Element;
use opsmith_builder::model::plan::Loop;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::{Access, Generic, combiner};
use opsmith_transforms::stock::symbols::Symbols;
use std::ops::Range;

pub use read::lane_element;

#[derive(Clone)]
pub struct Nest<'f> {
    pub generic: Generic<'f>,
    /// A loop that was merged into another stays in the list, with an extent of one. So does a last,
    /// spare one, which fills a single lane when no other can.
    pub loops: Vec<Loop>,
    /// What `linalg.index` adds to each loop.
    pub shifts: Vec<Quantity>,
    /// The generic's inputs and outputs.
    pub operands: Vec<Operand<'f>>,
    /// For each output, the operand that has its first contents.
    pub starts: Vec<usize>,
    pub buffers: Vec<Buffer<'f>>,
    /// The scalars that come from outside the body.
    pub scalars: Vec<Value<'f>>,
    /// The memrefs that the body reads by itself.
    pub looked_up: Vec<Value<'f>>,
    pub symbols: Symbols<'f>,
    /// The width of each loop that was cut to a block.
    widths: Vec<usize>,
    /// Every op of the body.
    pub ops: Vec<Op<'f>>,
    pub effects: Effects<'f>,
}

#[derive(Clone)]
pub struct Operand<'f> {
    pub access: Access<'f>,
    pub element: Element,
    /// Where its element is in its buffer. That of a scalar is zero.
    pub offset: Quantity,
}

#[derive(Clone)]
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
        let address = builder
            .op("memref.extract_aligned_pointer_as_index")
            .operands(&[self.memref])
            .value(builder.element_type(Element::Index))?;
        let pointer = builder.pointer_to(address)?;
        self.first.map_or(Ok(pointer), |first| {
            builder.offset(pointer, self.element, first)
        })
    }
}

fn offset(access: &Access, steps: &[Quantity]) -> Quantity {
    let terms = access.subscripts.iter().zip(steps);
    terms.fold(Quantity::default(), |sum, (subscript, step)| {
        sum + subscript.clone() * step.clone()
    })
}

impl<'f> Nest<'f> {
    pub fn buffer(&self, memref: Value<'f>) -> Option<&Buffer<'f>> {
        self.buffers.iter().find(|buffer| buffer.memref == memref)
    }

    /// The positions of the outputs among the operands.
    pub fn outputs(&self) -> Range<usize> {
        self.generic.inputs.len()..self.generic.inputs.len() + self.generic.outputs.len()
    }

    /// The inputs whose elements are read.
    pub fn used_inputs(&self) -> impl Iterator<Item = usize> {
        let arguments = self
            .generic
            .body
            .arguments()
            .take(self.generic.inputs.len());
        arguments
            .enumerate()
            .filter(|(_, argument)| !argument.is_unused())
            .map(|(input, _)| input)
    }

    /// Each access to a memref through a map, with whether it writes.
    pub fn memref_accesses(&self) -> impl Iterator<Item = (&Access<'f>, bool)> {
        let accesses = self
            .operands
            .iter()
            .enumerate()
            .map(|(position, operand)| (&operand.access, self.outputs().contains(&position)));
        accesses.filter(|(access, _)| access.value.type_ref().is_memref())
    }

    /// The memref of each access, through a map or not.
    pub fn memrefs(&self) -> impl Iterator<Item = Value<'f>> {
        self.memref_accesses()
            .map(|(access, _)| access.value)
            .chain(self.looked_up.iter().copied())
    }

    /// The loops that run other than once.
    pub fn active(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.loops.len()).filter(|&index| self.loops[index].extent.as_constant() != Some(1))
    }

    pub fn is_parallel(&self, index: usize) -> bool {
        !self.loops[index].reduces && self.loops[index].extent.as_constant() != Some(1)
    }

    /// Whether `access` has an element of its own for each point.
    pub fn reads_whole(&self, access: &Access) -> bool {
        access.is_projection() && self.active().all(|index| access.has_loop(index))
    }

    /// Whether an output gathers many points in each element. If not, each point is stored at once.
    pub fn accumulates(&self, output: usize) -> bool {
        self.active().any(|index| {
            self.loops[index].reduces && !self.depends(self.generic.inputs.len() + output, index)
        })
    }

    /// Whether the order of its reductions is free.
    pub fn is_reorderable(&self) -> bool {
        (0..self.generic.outputs.len())
            .all(|output| !self.accumulates(output) || combiner(&self.generic, output).is_some())
    }

    /// Whether `output` can take the place of `input`: each point reads just the element that it writes.
    pub fn may_overwrite(&self, input: Value<'f>, output: Value<'f>) -> bool {
        let mut uses = self
            .operands
            .iter()
            .filter(|operand| [input, output].contains(&operand.access.value));
        let is_alike = |first: &Operand<'f>| {
            self.reads_whole(&first.access)
                && uses.all(|other| {
                    other.access.subscripts == first.access.subscripts
                        && other.element.bytes() == first.element.bytes()
                })
        };
        let is_only_read = self
            .generic
            .outputs
            .iter()
            .all(|written| written.value != input);
        let first = self
            .operands
            .iter()
            .find(|operand| operand.access.value == input);
        is_only_read && input.shape() == output.shape() && first.is_some_and(is_alike)
    }

    /// How far an operand moves with a loop, if it moves evenly.
    pub fn step(&self, operand: usize, index: usize) -> Option<Quantity> {
        self.operands[operand]
            .offset
            .split(Variable::Index(index))
            .map(|(step, _)| step)
    }

    pub fn depends(&self, operand: usize, index: usize) -> bool {
        self.operands[operand].offset.indices().contains(&index)
    }

    fn replace_index(&mut self, index: usize, by: &Quantity) {
        for operand in &mut self.operands {
            operand.offset = operand
                .offset
                .substitute(|variable| (variable == Variable::Index(index)).then(|| by.clone()));
        }
    }

    /// Cuts a loop to a block, whose start and extent are the next two symbols.
    pub fn cut(&mut self, index: usize, whole: Option<i128>, width: usize) {
        let next = self.symbols.values.len() + 2 * self.widths.len();
        self.widths.push(width);
        self.shifts[index] = Quantity::size(next);
        self.replace_index(index, &(Quantity::index(index) + Quantity::size(next)));
        self.loops[index].extent =
            match width == 1 || whole.is_some_and(|whole| whole % width as i128 == 0) {
                true => (width as i128).into(),
                false => Quantity::size(next + 1),
            };
    }

    /// Takes `memref` to hold only the current block of the dimensions that are cut, with these steps.
    pub fn relocate(
        &mut self,
        memref: Value<'f>,
        steps: &[Quantity],
        is_cut: impl Fn(usize) -> bool,
    ) {
        let shifted: Vec<_> = self
            .shifts
            .iter()
            .enumerate()
            .map(|(index, shift)| Quantity::index(index) + shift.clone())
            .collect();
        for operand in self
            .operands
            .iter_mut()
            .filter(|operand| operand.access.value == memref)
        {
            let mut within = operand.access.clone();
            for (_, subscript) in within
                .subscripts
                .iter_mut()
                .enumerate()
                .filter(|(axis, _)| !is_cut(*axis))
            {
                *subscript = subscript.at(&shifted);
            }
            operand.offset = offset(&within, steps);
        }
    }

    fn pin(&mut self, index: usize) {
        self.loops[index].extent = 1.into();
        self.replace_index(index, &Quantity::default());
    }

    /// Joins two loops where every operand runs from one straight into the other.
    pub fn merged(mut self) -> Self {
        let (active, operands): (Vec<_>, _) = (self.active().collect(), 0..self.operands.len());
        (0..self.loops.len())
            .filter(|index| !active.contains(index))
            .for_each(|index| self.pin(index));
        let counted: Vec<_> = self.ops.iter().filter_map(|&op| op.loop_index()).collect();
        for pair in active
            .windows(2)
            .filter(|pair| !pair.iter().any(|index| counted.contains(index)))
        {
            let (outer, inner) = (self.loops[pair[0]].clone(), &self.loops[pair[1]]);
            let continues = |operand| {
                self.step(operand, pair[0])
                    .zip(self.step(operand, pair[1]))
                    .is_some_and(|(long, short)| long == short * inner.extent.clone())
            };
            // Sizes that only shapes lend are not bounded by memory, so their product could wrap.
            let is_bounded = operands
                .clone()
                .any(|operand| self.depends(operand, pair[0]));
            if outer.reduces == inner.reduces && is_bounded && operands.clone().all(continues) {
                self.loops[pair[1]].extent = outer.extent * inner.extent.clone();
                self.pin(pair[0]);
            }
        }
        self
    }
}
