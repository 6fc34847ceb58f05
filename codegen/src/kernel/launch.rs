//! The function of a kernel, and the call that has the runtime share its pieces among threads.
//!
//! The frame between them holds the offset of each slot, and then for each stage its pointers,
//! scalars and symbols.

use super::Kernel;
use super::balance::moved_additions;
use super::nest::Nest;
use super::plan::{Plan, Stage};
use crate::Target;
use crate::abi::data::ALIGNMENT;
use crate::abi::frame::{Frame, RawMemory};
use crate::abi::memory::bytes;
use crate::abi::services::Service;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::stock::ops::{function_of, literal};
use opsmith_transforms::stock::symbols::Symbols;

/// No allocator grants a slot of this size, and the sum of many cannot wrap.
const TOO_MANY_BYTES: i128 = 1 << 52;

const CACHE_LINE: i128 = ALIGNMENT as i128;

fn variables<'a, 'f>(nest: &'a Nest<'f>) -> impl Iterator<Item = Value<'f>> + 'a {
    nest.scalars
        .iter()
        .copied()
        .filter(|&scalar| literal(scalar).is_none())
}

impl<'f> Plan<'f> {
    pub fn define(&self, module: &Builder<'f>, name: &str, target: &Target) -> Result<()> {
        let word = module.element_type(Element::Index);
        let (_, block) = module.define_function(name, &[word; 4], &[])?;
        let (builder, arguments): (_, Vec<_>) = (module.at_end(block), block.arguments().collect());
        let (mut frame, scratch) = (
            Frame::new(builder.pointer_to(arguments[0])?),
            builder.pointer_to(arguments[1])?,
        );
        let slots = self
            .slots
            .iter()
            .map(|_| builder.offset(scratch, Element::I8, frame.take(&builder, word)?))
            .collect::<Result<Vec<_>>>()?;
        let mut kernels = Vec::new();
        for Stage {
            nest,
            schedule,
            panels,
            parts,
            ..
        } in &self.stages
        {
            let mut captures = Mapping::default();
            for buffer in &nest.buffers {
                let pointer = match self.slot_of(buffer.memref) {
                    Some(slot) => slots[slot],
                    None => frame.take(&builder, scratch.type_ref())?,
                };
                captures.insert(buffer.memref, pointer);
            }
            for &scalar in &nest.scalars {
                let value = match literal(scalar) {
                    Some(constant) => builder.constant(constant, scalar.type_ref())?,
                    None => frame.take(&builder, scalar.type_ref())?,
                };
                captures.insert(scalar, value);
            }
            let values = nest
                .symbols
                .values
                .iter()
                .map(|symbol| frame.take(&builder, symbol.type_ref()))
                .collect::<Result<_>>()?;
            let panels = panels.iter().map(|&slot| slots[slot]).collect();
            kernels.push(Kernel {
                nest,
                schedule,
                target,
                symbols: Symbols { values },
                captures,
                panels,
                parts: parts.as_ref().map(|(parts, slot)| (parts, slots[*slot])),
                moved_additions: moved_additions(nest, target),
            });
        }
        let pieces = [arguments[2], arguments[3]];
        match &kernels[..] {
            [only] => only.emit(&builder, Some(pieces))?,
            _ => self.blocks(&builder, pieces, &mut kernels)?,
        }
        builder.op("func.return").build().map(drop)
    }

    /// Runs every stage on each block from `first` up to `last`.
    fn blocks(
        &self,
        builder: &Builder<'f>,
        [first, last]: [Value<'f>; 2],
        kernels: &mut [Kernel<'_, 'f>],
    ) -> Result<()> {
        let body = |builder: &Builder<'f>, mut block, _: &[Value<'f>]| {
            let mut bounds = Vec::new();
            for cut in self.cuts.iter().rev() {
                let [extent, blocks] = [&cut.extent, &cut.blocks()]
                    .map(|quantity| kernels[0].symbols.compute(builder, quantity));
                let (blocks, width) = (blocks?, builder.index(cut.width as i128)?);
                let start = builder.apply(
                    ScalarOp::MulI,
                    &[builder.apply(ScalarOp::RemUI, &[block, blocks])?, width],
                )?;
                block = builder.apply(ScalarOp::DivUI, &[block, blocks])?;
                let left = builder.apply(ScalarOp::SubI, &[extent?, start])?;
                bounds.splice(..0, [start, builder.operate(Operator::Min, left, width)?]);
            }
            for kernel in kernels {
                kernel.symbols.values.extend(&bounds);
                kernel.emit(builder, None)?;
            }
            Ok(Vec::new())
        };
        builder
            .for_loop([first, last, builder.index(1)?], &[], body)
            .map(drop)
    }

    pub fn launch(&self, builder: &Builder<'f>, name: &str, number: usize) -> Result<()> {
        let (mut words, mut scratch) = (Vec::new(), builder.index(0)?);
        for claims in &self.slots {
            words.push(scratch);
            let mut most = builder.index(0)?;
            for (stage, element, sizes) in claims {
                let size = |size| {
                    self.stages[*stage]
                        .nest
                        .at_most(builder, size)
                        .map(Size::Dynamic)
                };
                let sizes = sizes.iter().map(size).collect::<Result<Vec<_>>>()?;
                most =
                    builder.apply(ScalarOp::MaxUI, &[most, bytes(builder, *element, &sizes)?])?;
            }
            most = builder.apply_with(ScalarOp::MinUI, most, TOO_MANY_BYTES)?;
            let end = builder.apply_with(
                ScalarOp::AddI,
                builder.apply(ScalarOp::AddI, &[scratch, most])?,
                CACHE_LINE - 1,
            )?;
            scratch = builder.apply_with(ScalarOp::AndI, end, -CACHE_LINE)?;
        }
        for Stage { nest, .. } in &self.stages {
            for buffer in nest
                .buffers
                .iter()
                .filter(|buffer| self.slot_of(buffer.memref).is_none())
            {
                words.push(buffer.pointer(builder)?);
            }
            words.extend(variables(nest).chain(nest.symbols.values.iter().copied()));
        }
        let over_stages = |operator, part: for<'a> fn(&'a Stage<'f>) -> &'a Quantity| {
            self.stages
                .iter()
                .try_fold(builder.index(0)?, |total, stage| {
                    builder.operate(
                        operator,
                        total,
                        stage.nest.symbols.compute(builder, part(stage))?,
                    )
                })
        };
        let pieces = self.stages[0]
            .nest
            .symbols
            .compute(builder, &self.pieces())?;
        let pieces = builder.operate(
            Operator::Mul,
            pieces,
            over_stages(Operator::Max, |stage| &stage.runs)?,
        )?;
        // The other sizes of an empty operand are not bounded by memory.
        let is_needed = builder.apply_with(ScalarOp::MinUI, pieces, 1)?;
        let arguments = [
            function_address(builder, name)?,
            builder.address_of(self.frame(builder, &words)?)?,
            pieces,
            builder.operate(Operator::Mul, scratch, is_needed)?,
            over_stages(Operator::Add, |stage| &stage.work)?,
            builder.index(number as i128)?,
            over_stages(Operator::Add, |stage| &stage.operations)?,
        ];
        Service::Launch
            .require(
                builder,
                &arguments,
                "there is not enough memory for the blocks of an op",
            )
            .map(drop)
    }

    fn frame(&self, builder: &Builder<'f>, words: &[Value<'f>]) -> Result<Value<'f>> {
        // At the start of the function, the frame takes no more stack for being used in a loop.
        let start = function_of(self.last_op())
            .and_then(|function| function.body(0))
            .map_or(*builder, |block| builder.at_start(block));
        let word = builder.element_type(Element::I64);
        let pointer = start
            .op("llvm.alloca")
            .operands(&[start.constant(Constant::Integer(words.len() as i128), word)?])
            .attribute("elem_type", builder.type_attribute(word))
            .value(builder.parse_type("!llvm.ptr")?)?;
        let mut frame = Frame::new(pointer);
        words
            .iter()
            .try_for_each(|&value| frame.put(builder, value))?;
        Ok(pointer)
    }
}

fn function_address<'f>(builder: &Builder<'f>, name: &str) -> Result<Value<'f>> {
    let signature = builder.function_type(&[builder.element_type(Element::Index); 4], &[]);
    let function = builder
        .op("func.constant")
        .attribute("value", builder.symbol_attribute(name))
        .value(signature)?;
    builder.address_of(
        builder
            .op("builtin.unrealized_conversion_cast")
            .operands(&[function])
            .value(builder.parse_type("!llvm.ptr")?)?,
    )
}
