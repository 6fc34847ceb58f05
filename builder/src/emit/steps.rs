//! Emits the steps of a plan, of which most are fills and generics.

use super::Emitter;
use super::parts::is_point;
use crate::generic::STRUCTURE;
use crate::ir::{Attribute, Op, Value};
use crate::{Result, Size};
use opsmith_model::plan::{Generic, Plan, PlannedOp};
use opsmith_model::{Constant, Container};
use smallvec::SmallVec;

impl<'f> Emitter<'_, 'f> {
    pub(super) fn emit_plan(&mut self, plan: &Plan, named: bool) -> Result<()> {
        let stock = named.then(|| self.stock_op(plan)).transpose()?;
        self.emit_steps(plan, &plan.steps, stock)
    }

    pub(super) fn emit_steps(
        &mut self,
        plan: &Plan,
        steps: &[PlannedOp],
        stock: Option<&str>,
    ) -> Result<()> {
        for step in steps {
            match step {
                PlannedOp::Fill(array, value) => self.fill(plan, *array, *value)?,
                // MLIR's verifier refuses some maps over a loop that is statically empty.
                PlannedOp::Generic(generic) if self.has_empty_loop(generic) => {}
                PlannedOp::Generic(generic) if is_point(generic) => {
                    self.emit_point(plan, generic)?
                }
                PlannedOp::Generic(generic) => {
                    let op = self.emit_generic(plan, generic, stock)?;
                    if stock.is_some() {
                        self.compare_with_stock(plan, generic, op)?;
                    }
                }
                PlannedOp::Let(scalar, code) => {
                    self.scalars[*scalar] = self.emit_scalars(plan, code)?.pop()
                }
                PlannedOp::Table(array, code) => self.emit_table(plan, *array, code)?,
                PlannedOp::Check(check) => self.check_position(plan, check)?,
                PlannedOp::Repeat(repeat) => self.emit_repeat(plan, repeat)?,
                PlannedOp::Sort(sort) => self.emit_sort(plan, sort)?,
            }
        }
        Ok(())
    }

    pub(super) fn fill(&mut self, plan: &Plan, array: usize, value: Constant) -> Result<()> {
        let value = self.constant(value, plan.arrays[array].element)?;
        let target = self.array(plan, array)?;
        self.arrays[array] = Some(self.builder.fill(value, target)?);
        Ok(())
    }

    fn has_empty_loop(&self, generic: &Generic) -> bool {
        let mut loops = generic.loops.iter();
        loops.any(|each| self.evaluate(&each.extent) == Some(0))
    }

    /// What `array` holds. One that has no value yet is made, with no contents.
    pub(super) fn array(&mut self, plan: &Plan, array: usize) -> Result<Value<'f>> {
        if let Some(value) = self.arrays[array] {
            return Ok(value);
        }
        let mut sizes = SmallVec::<[_; 6]>::new();
        for (axis, quantity) in plan.arrays[array].shape.iter().enumerate() {
            let size = self.size(plan, quantity)?;
            let asked = self
                .arguments
                .get(array)
                .and_then(|argument| argument.r#type.as_ref()?.shape.get(axis));
            sizes.push(match (size, asked) {
                (Size::Static(size), Some(None)) => Size::Dynamic(self.index(size as i128)?),
                _ => size,
            });
        }
        let value = self
            .builder
            .allocate(self.container, plan.arrays[array].element, &sizes)?;
        self.arrays[array] = Some(value);
        Ok(value)
    }

    /// The value of each of [`STRUCTURE`].
    pub(super) fn structure(&self, generic: &Generic) -> Result<[Attribute<'f>; 3]> {
        self.builder.attributes_of_generic(generic.id, || {
            let reduces = Vec::from_iter(generic.loops.iter().map(|each| each.reduces));
            let accesses = generic.inputs.iter().chain(&generic.outputs);
            let maps = accesses.map(|access| &access.subscripts[..]);
            self.builder.structure(&reduces, maps, generic.inputs.len())
        })
    }

    fn emit_generic(
        &mut self,
        plan: &Plan,
        generic: &Generic,
        stock: Option<&str>,
    ) -> Result<Op<'f>> {
        let builder = self.builder;
        let accesses = generic.inputs.iter().chain(&generic.outputs);
        let operands = accesses
            .clone()
            .map(|access| self.operand(plan, access))
            .collect::<Result<SmallVec<[_; 8]>>>()?;
        let mut values = self.emit_invariants(plan, &generic.body)?;
        let tensors = operands[generic.inputs.len()..]
            .iter()
            .filter(|_| self.container == Container::Tensor);
        let results: SmallVec<[_; 2]> = tensors.map(|output| output.type_ref()).collect();
        let op = match stock {
            Some(name) => self.new_stock_op(plan, generic, name)?,
            None => {
                let mut op = builder.op("linalg.generic");
                for (name, value) in STRUCTURE.into_iter().zip(self.structure(generic)?) {
                    op = op.attribute(name, value);
                }
                op
            }
        };
        let op = op
            .operands(&operands)
            .results(&results)
            .regions(1)
            .build()?;
        let elements: SmallVec<[_; 8]> = accesses
            .map(|access| builder.element_type(plan.arrays[access.array].element))
            .collect();
        self.emit_region(generic, builder.add_block(op, 0, &elements)?, &mut values)?;
        for (access, result) in generic.outputs.iter().zip(op.results()) {
            self.put_back(plan, access, result)?;
        }
        Ok(op)
    }
}
