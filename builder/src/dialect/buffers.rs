//! Which buffer each result of a declared op gets, from its formula or its `destination`.

use super::{Constraint, Count, Description, Formula, Implied, Port};
use crate::Result;
use crate::ir::{Builder, Op, Output, Value};
use opsmith_model::Container;
use opsmith_model::declaration::Role;

/// The group of operands that the op writes, if its signature also admits memrefs and no results.
pub fn destination(description: &Description) -> Option<usize> {
    let needs_tensor = |port: &Port| {
        let mut constraints = port.constraints.iter();
        constraints.any(|it| matches!(it, Constraint::Container(Container::Tensor)))
    };
    match description.results {
        [
            Port {
                count: Count::Optional | Count::Variadic,
                implied: Implied::Tensors(group),
                ..
            },
        ] if !description.operands.iter().any(needs_tensor) => Some(*group),
        _ => None,
    }
}

pub fn outputs(description: &Description, op: Op) -> Option<Vec<Output>> {
    let passed = |position| Output {
        position,
        is_passed: true,
    };
    let Some(formula) = description.formula else {
        let group = description
            .operand_ranges(op)?
            .get(destination(description)?)?
            .clone();
        let is_tensor = |&position: &usize| {
            op.operand(position)
                .is_some_and(|it| it.type_ref().is_tensor())
        };
        return Some(group.filter(is_tensor).map(passed).collect());
    };
    let definition = (formula.definition)().ok()?;
    let (binding, declared) = (
        Formula::read(&definition, op).ok()?.0,
        &definition.declaration().operands,
    );
    let outputs = declared
        .iter()
        .zip(binding.operands)
        .filter(|(operand, _)| operand.role == Role::Output);
    let first = definition.declaration().inputs().count();
    let mut positions = first..;
    let output = |(position, (_, value)): (usize, (_, Option<Value>))| match value {
        Some(_) => positions.next().map(passed),
        None => Some(Output {
            position,
            is_passed: false,
        }),
    };
    (first..).zip(outputs).map(output).collect()
}

pub fn output_sizes<'f>(
    builder: &Builder<'f>,
    description: &Description,
    op: Op<'f>,
) -> Result<Vec<Value<'f>>> {
    let (Some(formula), Some(outputs)) = (description.formula, outputs(description, op)) else {
        return Ok(Vec::new());
    };
    let mut sizes = Vec::new();
    for (tensor, output) in formula
        .call(op)?
        .emit_outputs(builder)?
        .into_iter()
        .zip(outputs)
    {
        if let Some(empty) = tensor.definition().filter(|_| !output.is_passed) {
            sizes.extend(empty.operands());
            builder.erase(empty)?;
        }
    }
    Ok(sizes)
}
