//! The indexing maps of a formula, at made-up operands.

use super::section;
use opsmith_builder::model::declaration::{Attribute, DeclaredOperand, Role};
use opsmith_builder::model::interface::OperandType;
use opsmith_builder::model::plan::{Axis, Given, PlannedOp, Signature};
use opsmith_builder::model::{
    AttributeKind, AttributeValue, Constant, Definition, Element, Function, Planning,
};
use opsmith_builder::{Builder, Context, Module, Result};

/// The maps and loops of each `linalg.generic` that the op becomes. They depend on ranks and
/// attributes, so those are made up where the declaration leaves them open.
pub fn maps(definition: &Definition) -> Result<String> {
    const SIZE: usize = 16;
    let declaration = definition.declaration();
    let signature = |axis: Axis, with_outputs: bool| {
        let given = |(position, operand): (usize, &DeclaredOperand)| {
            if operand.role == Role::Output && !with_outputs && !definition.reads(position) {
                return Given::default();
            }
            let port = OperandType::of(declaration, operand);
            let element = [Element::F32, Element::I32]
                .into_iter()
                .chain(port.elements.iter())
                .find(|&each| port.elements.contains(each));
            Given {
                element,
                signless: false,
                shape: Some(vec![axis; port.rank + usize::from(port.batched)]),
                passed: true,
            }
        };
        Signature {
            operands: declaration.operands.iter().enumerate().map(given).collect(),
            attributes: declaration.attributes.iter().map(example).collect(),
        }
    };
    let axis = if definition.needs_sizes() {
        Axis::Static(SIZE)
    } else {
        Axis::Symbolic
    };
    let plan = definition
        .plan(signature(axis, false))
        .or_else(|_| definition.plan(signature(axis, true)))?;

    let mut assumed = Vec::new();
    let is_batched = |operand| OperandType::of(declaration, operand).batched;
    if declaration.operands.iter().any(is_batched) {
        assumed.push("one leading dimension".to_owned());
    }
    if definition.needs_sizes() {
        assumed.push(format!("sizes of {SIZE}"));
    }
    for (Attribute { name, .. }, value) in declaration.attributes.iter().zip(&plan.attributes) {
        match value {
            AttributeValue::Scalar(Constant::Integer(it)) => assumed.push(format!("{name} = {it}")),
            AttributeValue::Array(items) => assumed.push(format!("{name} = {items:?}")),
            _ => {}
        }
    }
    let context = Context::new();
    let (mut scratch, mut lines) = (Module::new(&context), Vec::new());
    for step in plan.all_steps() {
        match step {
            PlannedOp::Repeat(repeat) if repeat.counter.is_none() => lines.push("scf.if".into()),
            PlannedOp::Repeat(_) | PlannedOp::Sort(_) => lines.push("scf.for".into()),
            _ => {}
        }
        let PlannedOp::Generic(generic) = step else {
            continue;
        };
        let kind = |reduces| if reduces { "reduction" } else { "parallel" };
        let kinds = Vec::from_iter(generic.loops.iter().map(|each| kind(each.reduces)));
        lines.push(format!("linalg.generic [{}]", kinds.join(", ")));
        for (side, accesses) in [("in ", &generic.inputs), ("out", &generic.outputs)] {
            for access in accesses {
                let operand = declaration.operands.get(access.array);
                let name = operand.map_or("(temporary)", |operand| &operand.name.text);
                let map = scratch.edit(|builder: &Builder| {
                    let map = builder.indexing_map(kinds.len(), &access.subscripts);
                    map.map(|map| map.to_string())
                })?;
                lines.push(format!("  {side} {name}: {map}"));
            }
        }
    }
    let title = if assumed.is_empty() {
        "Maps".to_owned()
    } else {
        format!("Maps, with {}", assumed.join(", "))
    };
    Ok(section(&title, lines))
}

/// A value for an attribute that has no default.
fn example(attribute: &Attribute) -> Option<AttributeValue> {
    let mut candidates = match attribute.kind {
        _ if attribute.default.is_some() => return None,
        AttributeKind::Array(_, length) => vec![AttributeValue::Array(vec![2; length])],
        AttributeKind::Scalar(element) => vec![AttributeValue::Scalar(Constant::of(2, element))],
        AttributeKind::Offset => vec![AttributeValue::Scalar(Constant::Integer(2))],
        AttributeKind::Function(_) | AttributeKind::Cast => {
            Function::all().map(AttributeValue::Function).collect()
        }
    }
    .into_iter();
    candidates.find(|value| attribute.kind.admits(value))
}
