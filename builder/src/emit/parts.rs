//! A step may read or write just a part of an array: a slice, or one element.

use super::Emitter;
use crate::ir::{Dense, Value};
use crate::ops::Section;
use crate::{Result, Size};
use opsmith_model::plan::{Access, Generic, InstructionKind, Plan};
use opsmith_model::quantity::Quantity;
use opsmith_model::{Container, ScalarOp};

/// Whether `generic` computes one element, and has to find a place for it or for what it reads.
pub(super) fn is_point(generic: &Generic) -> bool {
    let written = &generic.outputs[0];
    let is_placed = |input: &Access| input.window.iter().flatten().any(|span| !span.is_prefix());
    let reads_target = generic
        .inputs
        .iter()
        .any(|input| input.array == written.array);
    generic.loops.is_empty()
        && (!written.subscripts.is_empty() || reads_target || generic.inputs.iter().any(is_placed))
}

impl<'f> Emitter<'_, 'f> {
    /// What `access` indexes of its array, unless that is all.
    fn sections(&mut self, plan: &Plan, access: &Access) -> Result<Option<Vec<Section<'f>>>> {
        let Some(window) = &access.window else {
            return Ok(None);
        };
        let shape = &plan.arrays[access.array].shape;
        let is_same = |part: &Quantity, size| {
            let known = self.evaluate(part);
            part == size || known.is_some() && known == self.evaluate(size)
        };
        if window
            .iter()
            .zip(shape)
            .all(|(span, size)| span.is_prefix() && is_same(&span.size, size))
        {
            return Ok(None);
        }
        let mut sections = Vec::new();
        for (span, whole) in window.iter().zip(shape) {
            // MLIR's verifier refuses a static slice that is out of range, even if it is checked, or empty.
            let last = span.offset.clone() + (span.size.clone() - 1.into()) * span.step.into();
            let offset = match [&span.offset, &last, whole].map(|each| self.evaluate(each)) {
                [Some(first @ 0..), Some(last), Some(size)] if last.max(first) < size => {
                    Size::Static(first as usize)
                }
                [Some(0), _, None] | [Some(0), None, Some(1..)] => Size::Static(0),
                _ => Size::Dynamic(self.compute(plan, &span.offset)?),
            };
            let size = self.size(plan, &span.size)?;
            sections.push(Section {
                offset,
                size,
                step: span.step as i64,
            });
        }
        Ok(Some(sections))
    }

    pub(super) fn operand(&mut self, plan: &Plan, access: &Access) -> Result<Value<'f>> {
        let whole = self.array(plan, access.array)?;
        match self.sections(plan, access)? {
            Some(sections) => self.builder.slice(whole, &sections),
            None => Ok(whole),
        }
    }

    /// Makes the tensor `part` the new contents of what `access` writes.
    pub(super) fn put_back(
        &mut self,
        plan: &Plan,
        access: &Access,
        mut part: Value<'f>,
    ) -> Result<()> {
        if let Some(sections) = self.sections(plan, access)? {
            let whole = self.array(plan, access.array)?;
            part = self.builder.insert_slice(part, whole, &sections)?;
        }
        self.arrays[access.array] = Some(part);
        Ok(())
    }

    /// The element that `access` names, if there are no loops.
    fn position(&mut self, plan: &Plan, access: &Access) -> Result<Vec<Value<'f>>> {
        let mut position = Vec::new();
        for (axis, subscript) in access.subscripts.iter().enumerate() {
            let offset = access
                .window
                .as_ref()
                .map(|window| window[axis].offset.clone());
            position.push(self.compute(plan, &(offset.unwrap_or_default() + subscript.clone()))?);
        }
        Ok(position)
    }

    /// Emits the body of a generic that has no loops right here, and returns what it yields.
    pub(super) fn emit_scalars(
        &mut self,
        plan: &Plan,
        generic: &Generic,
    ) -> Result<Vec<Value<'f>>> {
        let (mut values, mut arguments) = (self.emit_invariants(plan, &generic.body)?, Vec::new());
        for (position, access) in generic.inputs.iter().chain(&generic.outputs).enumerate() {
            let array = self.array(plan, access.array)?;
            let output = position
                .checked_sub(generic.inputs.len())
                .map(InstructionKind::Output);
            let mut code = generic.body.instructions.iter();
            let is_read = output.is_none_or(|output| code.any(|each| each.kind == output));
            arguments.push(
                if is_read && array.type_ref() != array.type_ref().element_type() {
                    let position = self.position(plan, access)?;
                    self.builder.load(array, &position)?
                } else {
                    array
                },
            );
        }
        let yields = self.emit_block(
            &self.builder,
            generic,
            &generic.body.block,
            &arguments,
            &mut values,
        )?;
        Ok(yields.to_vec())
    }

    pub(super) fn emit_point(&mut self, plan: &Plan, generic: &Generic) -> Result<()> {
        for (access, element) in generic
            .outputs
            .iter()
            .zip(self.emit_scalars(plan, generic)?)
        {
            let (array, position) = (
                self.array(plan, access.array)?,
                self.position(plan, access)?,
            );
            self.arrays[access.array] = Some(self.builder.store(element, array, &position)?);
        }
        Ok(())
    }

    pub(super) fn emit_table(&mut self, plan: &Plan, array: usize, code: &Generic) -> Result<()> {
        let (builder, element) = (self.builder, plan.arrays[array].element);
        let sizes = Vec::from_iter(
            plan.arrays[array]
                .shape
                .iter()
                .filter_map(|size| Some(size.as_constant()? as usize)),
        );
        let number = |&slot: &usize| match code.body.instructions[slot].kind {
            InstructionKind::Constant(number) => Some(number),
            _ => None,
        };
        if self.container == Container::Tensor
            && !element.is_complex()
            && let Some(numbers) = code.body.block.yields.iter().map(number).collect()
            && let Some(dense) = Dense::new(&sizes, numbers)
        {
            let of = builder.tensor_type(
                sizes.into_iter().map(Some),
                builder.element_type(element),
                None,
            )?;
            let constant = builder
                .op(ScalarOp::Constant)
                .attribute("value", builder.dense_attribute(&dense, of)?);
            self.arrays[array] = Some(constant.value(of)?);
            return Ok(());
        }
        let mut table = self.array(plan, array)?;
        for (mut count, item) in self.emit_scalars(plan, code)?.into_iter().enumerate() {
            let mut position = Vec::new();
            for size in sizes.iter().rev() {
                position.insert(0, self.index((count % size) as i128)?);
                count /= size;
            }
            table = builder.store(item, table, &position)?;
        }
        self.arrays[array] = Some(table);
        Ok(())
    }
}
