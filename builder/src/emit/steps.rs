//! Emits the fills and generics of a plan.

use super::Emitter;
use crate::ir::{Op, Value};
use crate::{Result, Size};
use opsmith_model::Container;
use opsmith_model::plan::{Access, Generic, Plan, PlannedOp};
use smallvec::SmallVec;

impl<'f> Emitter<'_, 'f> {
    pub(super) fn emit_steps(&mut self, plan: &Plan, named: bool) -> Result<()> {
        let stock = named.then(|| self.stock_op(plan)).transpose()?;
        for step in &plan.steps {
            match step {
                PlannedOp::Fill(array, value) => {
                    let value = self.constant(*value, plan.arrays[*array].element)?;
                    let target = self.array(plan, *array)?;
                    self.arrays[*array] = Some(self.builder.fill(value, target)?);
                }
                // MLIR's verifier refuses some maps over a loop that is statically empty.
                PlannedOp::Generic(generic)
                    if generic
                        .loops
                        .iter()
                        .any(|each| self.evaluate(&each.extent) == Some(0)) => {}
                PlannedOp::Generic(generic) => {
                    let op = self.emit_generic(plan, generic, stock)?;
                    if stock.is_some() {
                        self.compare_with_stock(plan, generic, op)?;
                    }
                }
            }
        }
        Ok(())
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

    fn operand(&mut self, plan: &Plan, access: &Access) -> Result<Value<'f>> {
        let whole = self.array(plan, access.array)?;
        let Some(window) = &access.window else {
            return Ok(whole);
        };
        let is_whole = |(part, size)| {
            part == size
                || self
                    .evaluate(part)
                    .is_some_and(|part| Some(part) == self.evaluate(size))
        };
        if window
            .iter()
            .zip(&plan.arrays[access.array].shape)
            .all(is_whole)
        {
            return Ok(whole);
        }
        let sizes = window
            .iter()
            .map(|size| self.size(plan, size))
            .collect::<Result<Vec<_>>>()?;
        self.builder.corner(whole, &sizes)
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
            None => builder
                .op("linalg.generic")
                .attribute("indexing_maps", builder.parse_attribute(&generic.maps)?)
                .attribute(
                    "iterator_types",
                    builder.parse_attribute(&generic.iterators)?,
                )
                .attribute(
                    "operandSegmentSizes",
                    builder.parse_attribute(&generic.segments)?,
                ),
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
            self.arrays[access.array] = Some(result);
        }
        Ok(op)
    }
}
