//! Emits the scalar body of a generic.

use super::Emitter;
use crate::Result;
use crate::ir::{Block, Builder, Value};
use opsmith_model::ScalarOp;
use opsmith_model::plan::{self, Body, Generic, InstructionKind, Plan};
use opsmith_model::quantity::Variable;
use smallvec::SmallVec;

/// The value of each instruction that has been emitted.
pub(super) type Slots<'f> = SmallVec<[Option<Value<'f>>; 16]>;

impl<'f> Emitter<'_, 'f> {
    /// Emits, ahead of the op, what its body needs and its loops do not change.
    pub(super) fn emit_invariants(&mut self, plan: &Plan, body: &Body) -> Result<Slots<'f>> {
        let mut values: Slots = smallvec::smallvec![None; body.instructions.len()];
        for (slot, instruction) in body.instructions.iter().enumerate() {
            // A tensor that is only read at computed places may not exist yet, if it is empty.
            if let InstructionKind::Load(array) = instruction.kind {
                self.array(plan, array)?;
            }
            values[slot] = match instruction.kind {
                _ if !body.invariants.contains(&slot) => None,
                InstructionKind::Constant(value) => {
                    Some(self.constant(value, instruction.element)?)
                }
                InstructionKind::Extent(extent) => Some(self.extent(plan, extent)?),
                InstructionKind::Scalar(scalar) => self.scalars[scalar],
                _ => None,
            };
        }
        Ok(values)
    }

    pub(super) fn emit_region(
        &self,
        generic: &Generic,
        block: Block<'f>,
        values: &mut Slots<'f>,
    ) -> Result<()> {
        let builder = self.builder.at_end(block);
        let arguments: SmallVec<[_; 8]> = block.arguments().collect();
        let yields = self.emit_block(&builder, generic, &generic.body.block, &arguments, values)?;
        builder.op("linalg.yield").operands(&yields).build()?;
        Ok(())
    }

    pub(super) fn emit_block(
        &self,
        builder: &Builder<'f>,
        generic: &Generic,
        block: &plan::Block,
        arguments: &[Value<'f>],
        values: &mut Slots<'f>,
    ) -> Result<SmallVec<[Value<'f>; 4]>> {
        let look_up = |slots: &[usize], values: &Slots<'f>| -> SmallVec<[_; 4]> {
            slots
                .iter()
                .map(|&slot| values[slot].expect("an instruction follows its operands"))
                .collect()
        };
        for &slot in &block.order {
            let instruction = &generic.body.instructions[slot];
            let operands = look_up(&instruction.operands, values);
            let result = || builder.element_type(instruction.element);
            values[slot] = match &instruction.kind {
                InstructionKind::Input(input) => Some(arguments[*input]),
                InstructionKind::Output(output) => Some(arguments[generic.inputs.len() + output]),
                InstructionKind::Constant(_)
                | InstructionKind::Extent(_)
                | InstructionKind::Scalar(_) => values[slot],
                InstructionKind::Loop(position) => {
                    Some(builder.loop_index(Variable::Index(*position))?)
                }
                InstructionKind::Operation(name) => {
                    Some(builder.op(*name).operands(&operands).value(result())?)
                }
                InstructionKind::Marked(mark) => {
                    let op = builder.op(ScalarOp::CopySign).operands(&operands);
                    Some(
                        op.attribute(mark.attribute(), builder.unit_attribute())
                            .value(result())?,
                    )
                }
                InstructionKind::CompareIntegers(predicate) => {
                    Some(builder.compare_integers(*predicate, operands[0], operands[1])?)
                }
                InstructionKind::CompareFloats(predicate) => {
                    Some(builder.compare_floats(*predicate, operands[0], operands[1])?)
                }
                InstructionKind::Load(array) => self.arrays[*array]
                    .map(|array| builder.load(array, &operands))
                    .transpose()?,
                InstructionKind::Assert(message) => {
                    builder.assert(operands[0], message)?;
                    None
                }
                InstructionKind::If(then, otherwise) => {
                    let branch = |builder: &Builder<'f>, side| {
                        let block = if side { then } else { otherwise };
                        let yields = self.emit_block(builder, generic, block, arguments, values)?;
                        Ok(yields.to_vec())
                    };
                    builder.if_else(operands[0], &[result()], branch)?.pop()
                }
            };
        }
        Ok(look_up(&block.yields, values))
    }
}
