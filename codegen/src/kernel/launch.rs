//! The function of a kernel, and the call that has the runtime share its pieces among threads.
//!
//! The frame between them holds the offset of each slot, and then for each stage its pointers,
//! scalars and symbols.

use super::Kernel;
use super::balance::moved_additions;
use super::member::Member;
use super::plan::{KernelPlan, KernelStage, PerSlot};
use crate::abi::frame::{Frame, RawMemory, pointer_type};
use crate::abi::memory::{Scratch, bytes, on_stack};
use crate::abi::services::Service;
use crate::target::Target;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::ops::literal;
use opsmith_transforms::stock::symbols::Symbols;

impl<'f> KernelPlan<'f> {
    pub fn define(&self, module: &Builder<'f>, name: &str, target: &Target) -> Result<()> {
        let word = module.index_type();
        let (_, block) = module.define_function(name, &[word; 4], &[])?;
        let (builder, arguments) = (module.at_end(block), Vec::from_iter(block.arguments()));
        let mut frame = Frame::new(builder.pointer_to(arguments[0])?);
        let scratch = builder.pointer_to(arguments[1])?;
        let mut slots = PerSlot::new();
        for _ in &self.slots {
            slots.push(builder.offset(scratch, Element::I8, frame.take(&builder, word)?)?);
        }
        let mut kernels = Vec::new();
        for stage in &self.stages {
            let (member, mut captures) = (&stage.member, Mapping::default());
            for buffer in &member.buffers {
                let pointer = match self.slot_of(buffer.memref) {
                    Some(slot) => slots[slot],
                    None => frame.take(&builder, scratch.type_ref())?,
                };
                captures.insert(buffer.memref, pointer);
            }
            for &scalar in &member.scalars {
                let value = match literal(scalar) {
                    Some(constant) => builder.constant(constant, scalar.type_ref())?,
                    None => frame.take(&builder, scalar.type_ref())?,
                };
                captures.insert(scalar, value);
            }
            let mut symbols = Symbols::default();
            for symbol in &member.symbols.values {
                symbols
                    .values
                    .push(frame.take(&builder, symbol.type_ref())?);
            }
            kernels.push(stage.kernel(target, symbols, captures, &slots));
        }
        self.emit(&builder, [arguments[2], arguments[3]], &mut kernels)?;
        builder.op("func.return").build()?;
        Ok(())
    }

    /// Runs every stage on each piece from `first` up to `last`.
    pub(super) fn emit(
        &self,
        builder: &Builder<'f>,
        [first, last]: [Value<'f>; 2],
        kernels: &mut [Kernel<'_, 'f>],
    ) -> Result<()> {
        if let ([only], []) = (&*kernels, &self.cuts[..]) {
            return only.emit(builder, Some([first, last]));
        }
        let body = |builder: &Builder<'f>, mut block, _: &[Value<'f>]| {
            let mut bounds = Vec::new();
            for cut in self.cuts.iter().rev() {
                let extent = kernels[0].symbols.compute(builder, &cut.extent)?;
                let blocks = kernels[0].symbols.compute(builder, &cut.blocks())?;
                let width = builder.index(cut.width as i128)?;
                let number = builder.apply(ScalarOp::RemUI, &[block, blocks])?;
                let start = builder.apply(ScalarOp::MulI, &[number, width])?;
                block = builder.apply(ScalarOp::DivUI, &[block, blocks])?;
                let left = builder.apply(ScalarOp::SubI, &[extent, start])?;
                bounds.splice(..0, [start, builder.operate(Operator::Min, left, width)?]);
            }
            for (kernel, stage) in kernels.iter_mut().zip(&self.stages) {
                kernel.symbols.values.extend(&bounds);
                for quantity in stage.unmasked.iter().flatten() {
                    let value = kernel.symbols.compute(builder, quantity)?;
                    kernel.symbols.values.push(value);
                }
                kernel.emit(builder, None)?;
            }
            Ok(Vec::new())
        };
        builder.for_loop([first, last, builder.index(1)?], &[], body)?;
        Ok(())
    }

    /// The offset of each slot in a thread's scratch memory, and the bytes of them all.
    fn scratch(&self, builder: &Builder<'f>) -> Result<(Vec<Value<'f>>, Scratch<'f>)> {
        let (mut offsets, mut scratch) = (Vec::new(), Scratch::new(builder)?);
        for claims in &self.slots {
            let mut most = builder.index(0)?;
            for claim in claims {
                let KernelStage { member, nest, .. } = &self.stages[claim.stage];
                let mut sizes = Vec::new();
                for size in &claim.sizes {
                    let largest = nest.in_whole_block(size);
                    sizes.push(Size::Dynamic(member.symbols.compute(builder, &largest)?));
                }
                let claimed = bytes(builder, claim.element.bytes(), &sizes)?;
                most = builder.apply(ScalarOp::MaxUI, &[most, claimed])?;
            }
            offsets.push(scratch.add(builder, most)?);
        }
        Ok((offsets, scratch))
    }

    fn over_stages(
        &self,
        builder: &Builder<'f>,
        operator: Operator,
        measure: impl Fn(&Member<'f>) -> Quantity,
    ) -> Result<Value<'f>> {
        let mut all = builder.index(0)?;
        for KernelStage { member, .. } in &self.stages {
            let own = member.symbols.compute(builder, &measure(member))?;
            all = builder.operate(operator, all, own)?;
        }
        Ok(all)
    }

    pub(super) fn work(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        self.over_stages(builder, Operator::Add, |member| member.nest.work())
    }

    pub fn launch(&self, builder: &Builder<'f>, name: &str, number: usize) -> Result<()> {
        let (mut words, scratch) = self.scratch(builder)?;
        for KernelStage { member, .. } in &self.stages {
            for buffer in &member.buffers {
                if self.slot_of(buffer.memref).is_none() {
                    words.push(buffer.pointer(builder)?);
                }
            }
            let variables = member.scalars.iter().copied();
            words.extend(variables.filter(|&scalar| literal(scalar).is_none()));
            words.extend(&member.symbols.values);
        }
        let runs = self.over_stages(builder, Operator::Max, |member| member.nest.runs())?;
        let pieces = self.first().symbols.compute(builder, &self.pieces())?;
        let pieces = builder.operate(Operator::Mul, pieces, runs)?;
        let launch = Launch {
            name,
            number,
            words,
            pieces,
            scratch,
            work: self.work(builder)?,
            operations: self.over_stages(builder, Operator::Add, Member::operations)?,
        };
        launch.emit(builder, self.last_op())
    }
}

impl<'f> KernelStage<'f> {
    pub(super) fn kernel<'a>(
        &'a self,
        target: &'a Target,
        symbols: Symbols<'f>,
        captures: Mapping<'f>,
        slots: &PerSlot<Value<'f>>,
    ) -> Kernel<'a, 'f> {
        Kernel {
            member: &self.member,
            nest: &self.nest,
            schedule: &self.schedule,
            target,
            symbols,
            captures,
            panels: self.panels.iter().map(|&slot| slots[slot]).collect(),
            parts: (self.parts.as_ref()).map(|(parts, slot)| (parts, slots[*slot])),
            moved_additions: moved_additions(&self.member, &self.nest, target),
        }
    }
}

/// A call that has the runtime run the kernel `name` on each of its pieces.
pub struct Launch<'a, 'f> {
    pub name: &'a str,
    /// Its place in the profile.
    pub number: usize,
    /// What its frame holds.
    pub words: Vec<Value<'f>>,
    pub pieces: Value<'f>,
    pub scratch: Scratch<'f>,
    pub work: Value<'f>,
    pub operations: Value<'f>,
}

impl<'f> Launch<'_, 'f> {
    /// Emits it in place of `op`.
    pub fn emit(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
        let pointer = on_stack(builder, op, self.words.len() * size_of::<u64>())?;
        let mut frame = Frame::new(pointer);
        for &value in &self.words {
            frame.put(builder, value)?;
        }
        // The other sizes of an empty operand are not bounded by memory.
        let is_needed = builder.apply_with(ScalarOp::MinUI, self.pieces, 1)?;
        let arguments = [
            function_address(builder, self.name)?,
            builder.address_of(pointer)?,
            self.pieces,
            builder.operate(Operator::Mul, self.scratch.bytes, is_needed)?,
            self.work,
            builder.index(self.number as i128)?,
            self.operations,
        ];
        let failure = "there is not enough memory for the blocks of an op";
        Service::Launch.require(builder, &arguments, failure)?;
        Ok(())
    }
}

fn function_address<'f>(builder: &Builder<'f>, name: &str) -> Result<Value<'f>> {
    let signature = builder.function_type(&[builder.element_type(Element::Index); 4], &[]);
    let function = builder
        .op("func.constant")
        .attribute("value", builder.symbol_attribute(name))
        .value(signature)?;
    let pointer = pointer_type(builder)?;
    let cast = builder.op("builtin.unrealized_conversion_cast");
    builder.address_of(cast.operands(&[function]).value(pointer)?)
}
