//! Emits a structured op as the op of its dialect.

use super::Emitter;
use crate::Result;
use crate::ir::{Builder, NewOp};
use opsmith_model::declaration::Role;
use opsmith_model::plan::{Plan, PlannedOp};
use opsmith_model::{Container, Declaration, Definition, Type};

/// The op of a dialect that stands for a formula.
pub trait NamedOp {
    /// Starts that op, with the attributes that `plan` has.
    ///
    /// # Errors
    ///
    /// If its dialect cannot be registered.
    fn start<'a, 'f>(
        &self,
        builder: &'a Builder<'f>,
        declaration: &'a Declaration,
        plan: &Plan,
    ) -> Result<NewOp<'a, 'f>>;
}

impl Emitter<'_, '_> {
    pub(super) fn emit_declared(
        &mut self,
        plan: &Plan,
        definition: &Definition,
        named: &dyn NamedOp,
    ) -> Result<()> {
        let (builder, declaration) = (self.builder, self.declaration);
        let op = named.start(&builder, declaration, plan)?;
        let (outputs, inputs): (Vec<_>, Vec<_>) = (0..declaration.operands.len())
            .partition(|&operand| declaration.operands[operand].role == Role::Output);
        // A destination with a dynamic size may be all that gives that size, so the op keeps it.
        let lends_size = |&output: &usize| {
            self.arguments[output]
                .value
                .is_some_and(|value| value.shape().contains(&None))
                && !definition.reads(output)
        };
        let passes_all = self.container == Container::MemRef || outputs.iter().any(lends_size);
        let mut operands = Vec::new();
        let is_passed = |output: &&usize| passes_all || definition.reads(**output);
        for &operand in inputs.iter().chain(outputs.iter().filter(is_passed)) {
            let start = plan.steps.iter().find_map(|step| match step {
                PlannedOp::Fill(array, identity) if *array == operand => Some(*identity),
                _ => None,
            });
            if let Some(identity) = start
                && self.arrays[operand].is_none()
                && definition.reads(operand)
            {
                self.fill(plan, operand, identity)?;
            }
            operands.push(self.array(plan, operand)?);
        }
        let result_type =
            |&output: &usize| match (self.arrays[output], &self.arguments[output].r#type) {
                (Some(passed), _) => Ok(passed.type_ref()),
                (None, Some(asked)) if asked.container == Container::Tensor => {
                    builder.type_ref(asked)
                }
                (None, _) => {
                    let shape = plan.arrays[output]
                        .shape
                        .iter()
                        .map(|size| self.evaluate(size).map(|size| size as usize))
                        .collect();
                    builder.type_ref(&Type {
                        container: Container::Tensor,
                        element: plan.arrays[output].element,
                        shape,
                    })
                }
            };
        let results = outputs
            .iter()
            .filter(|_| self.container == Container::Tensor)
            .map(result_type)
            .collect::<Result<Vec<_>>>()?;
        let op = op.operands(&operands).results(&results).build()?;
        for (output, result) in outputs.into_iter().zip(op.results()) {
            self.arrays[output] = Some(result);
        }
        Ok(())
    }
}
